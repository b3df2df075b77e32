// Package failure says which runs went wrong in the same way.
package failure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/finding"
)

// Group is equal for the runs that one bug is likely to explain. Campaigns save it
// and compare it with earlier nights, so the wording of a cause must not change.
type Group struct {
	Protocol string
	// Cause is mostly a checker's name, since a checker words one bug in many ways, by the step or
	// the workload that met it. Each of those is one of the Symptoms.
	Cause string
	// Verdict is the runs' standing.
	Verdict finding.Verdict
}

// OverloadedStall is the Cause of a group that did not recover on overloaded machines. No sweep
// tolerates even one such run, since a protocol that floods itself for good looks the same.
const OverloadedStall = "liveness: " + finding.Overloaded

// Outgrown is the Cause of a group that was stopped to save memory. No sweep tolerates such a run either.
const Outgrown = "harness: " + finding.Outgrown

// GroupOf returns the group of a run.
func GroupOf(run *finding.Run) Group {
	return Group{Protocol: run.Protocol, Cause: causeOf(run), Verdict: run.Standing()}
}

// Key narrows a run's group to its symptoms, scenario and runtime. The runs of one key
// differ only in their seeds, so a sweep shows and shrinks one, and saves only the first few.
func Key(run *finding.Run) string {
	g := GroupOf(run)
	return fmt.Sprintf("%s %s %s %s %s (%s)", run.Scenario, run.Runtime, g.Protocol, g.Verdict, g.Cause, strings.Join(Symptoms(run), ", "))
}

// Symptoms words a run's first finding, and the one nearest to the bug if that is another, since different bugs lead to the same fork.
func Symptoms(run *finding.Run) []string {
	if len(run.Findings) == 0 {
		return []string{"no finding"}
	}
	root := Root(run)
	return slices.Compact([]string{run.Cause(), root.Checker + ": " + root.Cause})
}

// MissedControl reports whether the run is a control that did not trip its checker.
func MissedControl(run *finding.Run) bool {
	return run.Expect != "" && run.Standing() == finding.Violation
}

func causeOf(run *finding.Run) string {
	f := Root(run)
	switch {
	case MissedControl(run):
		return fmt.Sprintf("control %s missed", run.Scenario)
	case f.Verdict == finding.Violation && f.Checker != checker.Crash.Name:
		return f.Checker
	}
	return f.Checker + ": " + f.Cause
}

// consequences are the checkers that see only what a bug led to.
var consequences = []string{checker.Agreement.Name, "accountability", linear.Name, checker.Expectation.Name, checker.Liveness.Name}

// Root returns the finding nearest to the bug: a broken rule rather than the fork that it led to.
func Root(run *finding.Run) finding.Finding {
	for _, f := range run.Findings {
		if f.Verdict == finding.Violation && !slices.Contains(consequences, f.Checker) {
			return f
		}
	}
	if len(run.Findings) == 0 {
		return finding.Finding{}
	}
	return run.Findings[0]
}
