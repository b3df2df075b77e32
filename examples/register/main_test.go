package main

import (
	"testing"

	"github.com/faultline/faultline/harness/faulttest"
)

func TestMain(m *testing.M) { faulttest.Main(m, register) }

func TestWithoutFaults(t *testing.T) {
	faulttest.Run(t, "register", "--faults", "none", "--seeds", "10")
}
