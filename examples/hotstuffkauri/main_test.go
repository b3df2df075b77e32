package main

import (
	"os"
	"os/exec"
	"testing"

	"github.com/faultline/faultline/harness/faulttest"
)

func TestMain(m *testing.M) { faulttest.Main(m, relabKauri) }

func TestPartitionsDelaysAndATwinAreTolerated(t *testing.T) {
	err := exec.CommandContext(t.Context(), "docker", "version").Run()
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("this test needs Docker: %v", err)
	}
	// This seed leaves three seconds before its first fault, so a slow start cannot keep every write from succeeding.
	faulttest.Run(t, "hotstuffkauri", "--seed", "7", "--duration", "15s")
}
