package sweep

import (
	"context"

	"github.com/faultline/faultline/harness/finding"
)

// Process is a Worker in a process of its own.
type Process[Setup any] struct{ Child[Setup, Job, finding.Run] }

// Take implements Worker.
func (p *Process[Setup]) Take(ctx context.Context, jobs []Job) []Outcome {
	answers := p.ask(ctx, jobs)
	outcomes := make([]Outcome, len(answers))
	for i := range answers {
		run := &answers[i].Result
		if run.Findings == nil {
			run.Findings = []finding.Finding{} // gob loses an empty list, which JSON would then print as null.
		}
		outcomes[i] = Outcome{Job: jobs[i], Run: *run, Err: answers[i].err()}
	}
	return outcomes
}

// ServeRuns is the far side of a Process. It stops at a run that did not pass
// or left a folder, since the parent may want no more after that.
func ServeRuns[Setup any](open func(Setup) (Reusable[Job, finding.Run], error)) error {
	return serve(open, func(run *finding.Run) bool { return run.Verdict != finding.Pass || run.Dir != "" })
}
