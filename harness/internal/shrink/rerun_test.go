package shrink_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/shrink"
	"github.com/faultline/faultline/harness/internal/testbed"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

const fourFaults = `protocol = "scp"
duration = "20s"
step = [
  {fault = "pause", target = "n1", at = "1s", for = "1s"},
  {fault = "pause", target = "n2", at = "4s", for = "1s"},
  {fault = "kill", target = "n3", at = "8s", for = "1s"},
  {fault = "pause", target = "n4", at = "15s", for = "1s"},
]`

// flaky fails two runs in three of a plan with a kill, and lists the plans that it is given.
func flaky(tried *[]*plan.Plan) shrink.Trial {
	return func(_ context.Context, file string) (outcome shrink.Outcome, _ error) {
		p := testbed.Must(plan.Unmarshal([]byte(file)))
		*tried = append(*tried, p)
		for _, f := range p.Faults {
			actual := record.Fault{Started: true, Start: f.At.Std(), End: (f.At + f.For).Std(), Evidence: []record.Evidence{{Count: 1}}}
			outcome.Faults = append(outcome.Faults, actual)
			if f.Kind == "kill" && len(*tried)%3 != 0 {
				outcome.Cause = "toy: bug"
				outcome.At = actual.End
			}
		}
		return outcome, nil
	}
}

func TestRerunningShrinksAFlakyFailure(t *testing.T) {
	var tried []*plan.Plan
	shrinker := shrink.Shrinker{Harness: h, Trials: []shrink.Trial{flaky(&tried)}}
	result := testbed.Must(shrinker.ShrinkByRerunning(t.Context(), planOf(fourFaults), "toy: bug", time.Hour))
	if len(result.Plan.Faults) != 1 || result.Plan.Faults[0].Kind != "kill" || !result.Finished {
		t.Errorf("got %+v, with the faults %+v", result, result.Plan.Faults)
	}
	before, after := result.Reruns.Before, result.Reruns.After
	if before != (finding.Share{Failed: 14, Runs: 20}) || after.Runs != 20 || after.Failed < 13 || after.Failed > 14 {
		t.Errorf("%v", result.Reruns)
	}
	short := slices.IndexFunc(tried, func(p *plan.Plan) bool { return len(p.Faults) == 1 && p.Duration.Std() < 6*time.Second })
	if short < 0 || short > before.Runs+8 {
		t.Errorf("the cuts that pay most came only at run %d", short)
	}
}

func TestRerunningAdoptsNoPlanThatFailedOnce(t *testing.T) {
	p := planOf(fourFaults)
	first := string(testbed.Must(plan.Marshal(p)))
	seen := map[string]bool{}
	trial := func(_ context.Context, file string) (shrink.Outcome, error) {
		if seen[file] && file != first {
			return shrink.Outcome{}, nil
		}
		seen[file] = true
		return shrink.Outcome{Cause: "toy: bug", Faults: make([]record.Fault, len(p.Faults))}, nil
	}
	result := testbed.Must((&shrink.Shrinker{Harness: h, Trials: []shrink.Trial{trial}}).ShrinkByRerunning(t.Context(), p, "", time.Hour))
	if result.Plan != p {
		t.Errorf("it adopted %v", shrink.Measure(result.Plan, h.Protocols))
	}
}

func TestRerunningSaysWhyNothingFailed(t *testing.T) {
	broken := errors.New("the engine died")
	for _, c := range []struct {
		outcome   shrink.Outcome
		err, want error
	}{
		{want: shrink.ErrNoFailingRerun},
		{outcome: shrink.Outcome{Cause: "toy: another bug"}, want: shrink.ErrNoFailingRerun},
		{err: broken, want: broken},
	} {
		trial := func(context.Context, string) (shrink.Outcome, error) { return c.outcome, c.err }
		_, err := (&shrink.Shrinker{Harness: h, Trials: []shrink.Trial{trial}}).ShrinkByRerunning(t.Context(), planOf(fourFaults), "toy: bug", time.Hour)
		if !errors.Is(err, c.want) {
			t.Errorf("got %v, want %v", err, c.want)
		}
	}
}
