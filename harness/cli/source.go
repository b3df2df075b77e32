package cli

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/internal/sweep"
	"github.com/faultline/faultline/harness/plan"
)

// source gives a plan for each seed. It is text, so that it can go to a worker.
type source struct {
	// Label names it in messages.
	Label string
	// Either a scenario, whose seeds give different plans, or one plan, of which they vary only the timing.
	Scenario, Plan string
	// Args are those of a command that makes the same runs, but for what the batch and the job add.
	Args []string
}

// planner returns the valid plan of a seed.
type planner func(seed uint64) (*plan.Plan, error)

func (s *source) open(h *lifecycle.Harness) (planner, error) {
	draw, err := s.parse(h)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Label, err)
	}
	return func(seed uint64) (*plan.Plan, error) {
		p, err := draw(seed)
		if err == nil {
			err = h.Validate(p)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.Label, err)
		}
		return p, nil
	}, nil
}

func (s *source) parse(h *lifecycle.Harness) (planner, error) {
	if s.Plan == "" {
		parsed, err := scenario.Parse([]byte(s.Scenario))
		return func(seed uint64) (*plan.Plan, error) { return parsed.Plan(h.Protocols, seed) }, err
	}
	saved, err := plan.Unmarshal([]byte(s.Plan))
	return func(timing uint64) (*plan.Plan, error) {
		varied := *saved
		varied.Timing = timing
		return &varied, nil
	}, err
}

// command repeats one job of the batch.
func (b *batch) command(protocols registry.List, job sweep.Job) string {
	args := slices.Clone(b.Sources[job.Source].Args)
	if b.CheckBudget > 0 {
		args = append(args, "--check-budget", strconv.Itoa(b.CheckBudget))
	}
	return serverVariables(protocols) + commandLine(append(args, "--runtime", b.Runtime, "--seed", strconv.FormatUint(job.Seed, 10))...)
}
