package lifecycle

import (
	"fmt"
	"slices"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/checker/ledger"
	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/eventcodec"
	"github.com/faultline/faultline/workloads"
)

// CheckOptions sets how hard the checkers that search may work.
type CheckOptions = linear.Options

// checkers lists causes before their symptoms, since the first finding leads the report.
func checkers(proto *registry.Entry, workload *workloads.Workload, options CheckOptions) []checker.Checker {
	return slices.Concat(
		[]checker.Checker{checker.Determinism, checker.Agreement, checker.Chain, checker.Durability, ledger.Validity, ledger.State(workload), checker.CrashOn(proto.FatalLines()), checker.Membership},
		proto.Checkers,
		workload.Checkers,
		[]checker.Checker{linear.Checker(workload.Model, options), checker.Expectation, checker.Liveness, checker.Activity},
	)
}

// Judge runs the chosen checkers on the record and sums the run up.
func (h *Harness) Judge(rec *record.Record, options CheckOptions) (finding.Run, error) {
	p := rec.Plan
	proto, err := h.Protocols.Find(p.Protocol)
	if err != nil {
		return finding.Run{}, err
	}
	if rec.Guarantee.Log != proto.Log {
		return finding.Run{}, fmt.Errorf("the record's log is of the kind %q, and this build of %s has the kind %q", rec.Guarantee.Log, proto.Name, proto.Log)
	}
	workload, err := proto.Workload(p.Workload.Name)
	if err != nil {
		return finding.Run{}, err
	}
	run := finding.Run{
		Scenario: p.Scenario, Protocol: p.Protocol, Runtime: rec.Runtime, Seed: p.Seed, Timing: p.Timing, Build: rec.Build,
		Expect: p.Expect, TraceHash: eventcodec.Hash(rec.Trace), Commits: rec.Commits(), Verdict: finding.Pass,
		Ops: countOutcomes(rec.History), Workload: p.Workload.Name, Faults: map[string]int{}, Findings: []finding.Finding{},
		Settings: p.Settings,
	}
	run.Reached = reached(rec, proto.Rare)
	run.Stalled = checker.Stalled(rec)
	for _, fault := range rec.Faults {
		if len(fault.Evidence) > 0 {
			run.Faults[string(fault.Kind)]++
		}
	}
	for _, f := range attackPanics(rec) {
		run.Add(f)
	}
	h.Judging.Add(&run, slices.Concat(outgrown(rec), h.Judging.check(checkers(proto, workload, options), proto, rec.Sharing(), &run))...)
	if run.Verdict == finding.Pass || len(run.Settings) == 0 {
		run.Settings = nil
	}
	if rec.Guarantee.Polled {
		putLateCrashBehind(run.Findings)
	}
	// A checker that failed, or a run that was stopped, says nothing of whether the control did its work.
	if p.Expect != "" && !run.Tripped(p.Expect) && run.Standing() != finding.Error && rec.Outgrown == "" {
		run.Add(controlFinding(rec))
	}
	return run, nil
}

// outgrown keeps a run that was stopped early from passing, whichever checkers judge it.
func outgrown(rec *record.Record) []finding.Finding {
	if rec.Outgrown == "" {
		return nil
	}
	return []finding.Finding{{
		Checker: "harness", Verdict: finding.Inconclusive, Cause: finding.Outgrown, At: rec.Ended,
		Summary: fmt.Sprintf("The run was stopped at %v, and is judged only that far, because %s.", checker.Round(rec.Ended), rec.Outgrown),
	}}
}

func runIfSupported(c checker.Checker, proto *registry.Entry, rec *record.Record) finding.Finding {
	if err := proto.Require("It", c.Needs); err != nil {
		f := checker.NotApplicable("%v.", err)
		f.Checker = c.Name
		return f
	}
	return c.Run(rec)
}

// controlFinding says that a control missed. That is a violation, since the harness may have gone blind,
// unless the control never had its chance.
func controlFinding(rec *record.Record) finding.Finding {
	if checker.Starved(rec, 0, rec.Healed) {
		return checker.BlameMachine(rec, finding.Finding{Checker: "control", Summary: "The machine was too busy for this control to produce its expected failure."})
	}
	return finding.Finding{Checker: "control", Verdict: finding.Violation, Cause: "missed", Summary: MissedControl(rec.Plan.Expect)}
}

// MissedControl describes the failure of a control to trip the checker that it expects to.
func MissedControl(expect string) string {
	return fmt.Sprintf("This control must fail the %s checker, and did not.", expect)
}

// reached returns the rare points that an honest node came to.
func reached(rec *record.Record, rare []string) (names []string) {
	hit := make([]bool, len(rare))
	for _, e := range rec.Each(record.Point) {
		if rec.Honest(e.Actor) {
			for j, name := range rare {
				hit[j] = hit[j] || name == string(e.Data)
			}
		}
	}
	for j, name := range rare {
		if hit[j] {
			names = append(names, name)
		}
	}
	return names
}

func countOutcomes(history []record.Operation) (ops finding.Ops) {
	for i := range history {
		switch history[i].Result.Outcome {
		case record.OK:
			ops.OK++
		case record.Failed:
			ops.Failed++
		case record.Unknown:
			ops.Unknown++
		}
	}
	return ops
}
