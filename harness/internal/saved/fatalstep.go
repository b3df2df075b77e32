package saved

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/replay"
	"github.com/faultline/faultline/harness/internal/subprocess"
)

// FatalStepArgument must make this program call ServeFatalStep.
const FatalStepArgument = "fatal-step-worker"

// stepResult is the answer of a worker that a fatal step did not end.
type stepResult struct{ Divergence *replay.Divergence }

// ServeFatalStep is a process that takes a step of a run folder on which a node's process died.
func ServeFatalStep(h *lifecycle.Harness) error {
	return subprocess.Serve(func(dir string) subprocess.Handler[int, stepResult] {
		take := func(ctx context.Context, place int) (stepResult, error) {
			s, err := openFolder(h, dir)
			if err != nil {
				return stepResult{}, err
			}
			player, err := h.Player(s.Record)
			if err != nil {
				return stepResult{}, err
			}
			divergence, err := player.TakeFatalStep(ctx, place)
			return stepResult{divergence}, err
		}
		return subprocess.Handler[int, stepResult]{Do: take, NeedsExit: func() bool { return true }}
	})
}

// verifyJournals returns the earliest step that differs, those that must end a process included.
func (s *Run) verifyJournals(ctx context.Context, player *replay.Player) (*replay.Divergence, error) {
	earliest, err := player.Verify(ctx)
	if err != nil {
		return nil, err
	}
	for _, place := range player.FatalSteps() {
		if earliest != nil && earliest.Step < place {
			break
		}
		divergence, err := s.verifyFatalStep(ctx, player, place)
		if divergence != nil || err != nil {
			return divergence, err
		}
	}
	return earliest, nil
}

var (
	// goFatalError finds what Go says as it ends a process.
	goFatalError = regexp.MustCompile(`(?m)^(?:fatal error|panic): .*\S`)
	address      = regexp.MustCompile(`0x[0-9a-f]+`)
)

func (s *Run) verifyFatalStep(ctx context.Context, player *replay.Player, place int) (*replay.Divergence, error) {
	child := &subprocess.Child[string, int, stepResult]{Argument: FatalStepArgument, Setup: s.Path}
	defer child.Close()
	result, err := child.Do(ctx, place)
	var death *subprocess.Death
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case !errors.As(err, &death):
		return result.Divergence, err
	case !death.State.Exited():
		return nil, death // A signal came from outside, and says nothing of the step.
	}
	cause := cmp.Or(goFatalError.FindString(death.Stderr), death.State.String())
	if !strings.HasSuffix(address.ReplaceAllString(player.CauseOfDeath(place), ""), address.ReplaceAllString(cause, "")) {
		return player.DiedOtherwise(place, cause), nil
	}
	return nil, nil
}
