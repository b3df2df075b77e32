package saved

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/faultline/faultline/checker/jepsen"
	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/spill"
)

// Checked is what came of judging a run folder again.
type Checked struct {
	Run    finding.Run
	Record *record.Record
	// Outdated says that the folder's result and report no longer hold, and are to be saved anew.
	Outdated bool
	// Damage is why the saved result could not be read, if it could not.
	Damage error
	// KeepsViolation says that the folder reports a violation which this check did not find. That is never erased.
	KeepsViolation bool
}

// Check runs every checker on the record in a run folder. It writes nothing. The record lasts until the caller frees the trace.
func Check(h *lifecycle.Harness, trace *spill.Trace, dir string, checkBudget int) (*Checked, error) {
	rec, err := folder.LoadRecordInto(trace, dir)
	if err != nil {
		return nil, err
	}
	run, err := h.Judge(rec, lifecycle.CheckOptions{Independent: true, Budget: checkBudget})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	before, damage := folder.LoadResult(dir)
	keepOrigin(&run, &before, dir)
	// A check that leaves something out says nothing against what the folder holds.
	if len(h.Judging.Args()) > 0 {
		run.Command = h.Command("check", dir)
		return &Checked{Run: run, Record: rec}, nil
	}
	if len(before.Known) > 0 || slices.ContainsFunc(before.NotJudged, func(f finding.Finding) bool { return f.Cause == finding.LeftOut }) {
		// The saved command would not show what this check finds.
		run.Command = h.Command("check", dir)
	}
	same := slices.EqualFunc(before.Findings, run.Findings, func(a, b finding.Finding) bool { return a.Summary == b.Summary })
	keepsViolation := before.Verdict == finding.Violation && run.Verdict != finding.Violation
	outdated := damage != nil || !same && !keepsViolation
	return &Checked{Run: run, Record: rec, Outdated: outdated, Damage: damage, KeepsViolation: keepsViolation}, nil
}

// keepOrigin copies into a run that was judged again what only its saved result knows: where it came from.
func keepOrigin(run, before *finding.Run, dir string) {
	run.Dir = dir
	run.Command = before.Command
	run.Notes = before.Notes
	run.Branch = before.Branch
	run.Reruns = before.Reruns
}

// CheckHistory judges the history in a file. The caller says where it came from.
func CheckHistory(h *lifecycle.Harness, file io.ReadSeeker, model *jepsen.Model, checkBudget int) (finding.Run, []jepsen.Operation, error) {
	history, err := model.Read(file)
	if err != nil {
		return finding.Run{}, nil, err
	}
	run := finding.Run{Protocol: model.Name, Runtime: folder.FileRuntime, Verdict: finding.Pass, Ops: history.Ops, Findings: []finding.Finding{}}
	// A run's transactions are judged under the name of linearizability, so that name picks a file's too.
	if !h.Judging.Picks(linear.Name, nil) {
		run.Add(lifecycle.NothingJudged("a history"))
		return run, nil, nil
	}
	options := lifecycle.CheckOptions{Budget: checkBudget}
	result, err := history.Check(options)
	if err != nil {
		return run, nil, err
	}
	findings := []finding.Finding{result.Finding}
	if result.Verdict == finding.Violation && h.Judging.Known.Covering(&run, result.Finding, findings) != "" {
		for _, f := range model.Further(file, history.Ops, result, options) {
			f.Checker = cmp.Or(f.Checker, result.Checker)
			findings = append(findings, f)
		}
	}
	h.Judging.Add(&run, findings...)
	return run, result.Counterexample, nil
}
