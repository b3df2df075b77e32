package docker

import (
	"context"
	"path/filepath"
	"slices"
	"testing"

	"github.com/faultline/faultline/docker/internal/probe"
	"github.com/faultline/faultline/harness/plan"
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
	if want := 3 + len(probe.Checks); len(checks) != want {
		t.Errorf("%d checks, want %d", len(checks), want)
	}
}

// weakCuts is a runtime whose cuts only delay.
type weakCuts struct {
	*Runtime
	runtime.Cluster
}

func (f weakCuts) Start(ctx context.Context, p *plan.Plan, absent plan.Set) (_ runtime.Cluster, err error) {
	f.Cluster, err = f.Runtime.Start(ctx, p, absent)
	return f, err
}

func (f weakCuts) Apply(ctx context.Context, action runtime.Action) error {
	for i, links := 0, action.(runtime.SetLinks); i < len(links.Rules); i++ {
		links.Rules[i].LossPercent, links.Rules[i].Delay = 0, 1
	}
	return f.Cluster.Apply(ctx, action)
}

func TestDoctorNoticesAFaultThatDoesNotAct(t *testing.T) {
	start(t, toyPlan(2)).stop()
	partition := probe.Checks[slices.IndexFunc(probe.Checks, func(t probe.Check) bool { return t.Name == "partition" })]
	// On a busy machine, a link may fall silent by itself for a moment.
	var err error
	for try := 0; err == nil && try < 20; try++ {
		err = partition.Run(t.Context(), weakCuts{Runtime: shared})
	}
	if err == nil || err.Error() != "a message crossed the cut" {
		t.Errorf("a link that was not cut gave %v", err)
	}
}

func TestDoctorSaysHowToMendAMissingEngine(t *testing.T) {
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(t.TempDir(), "none"))
	if checks := diagnose(t); len(checks) != 1 || checks[0].OK || checks[0].Advice == "" {
		t.Errorf("got %+v", checks)
	}
}
