package docker

import (
	"path/filepath"
	"testing"

	"github.com/faultline/faultline/harness/runtime"
)

func diagnose(t *testing.T) (checks []Check) {
	must(t, Diagnose(t.Context(), func(c Check) { checks = append(checks, c) }))
	return checks
}

func TestDoctorFindsAWorkingEngineWell(t *testing.T) {
	must(t, newRuntime(t).Close())
	checks := diagnose(t)
	for _, c := range checks {
		if !c.OK {
			t.Errorf("%s: %s", c.Name, c.Detail)
		}
	}
	if want := 3 + len(trials); len(checks) != want {
		t.Errorf("%d checks, want %d", len(checks), want)
	}
}

func TestDoctorNoticesAFaultThatDoesNotAct(t *testing.T) {
	start(t, toyPlan(2)).stop()
	feeble := trial{script: func(x *examination) {
		x.disturb(runtime.LinkRule{Delay: 1})
		for range 20 {
			x.expectSilence(1, "a message crossed")
		}
	}}
	if err := feeble.run(t.Context(), shared); err == nil || err.Error() != "a message crossed" {
		t.Errorf("a link that was not cut gave %v", err)
	}
}

func TestDoctorSaysHowToMendAMissingEngine(t *testing.T) {
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(t.TempDir(), "none"))
	if checks := diagnose(t); len(checks) != 1 || checks[0].OK || checks[0].Mend == "" {
		t.Errorf("got %+v", checks)
	}
}
