package cli

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/internal/known"
	"github.com/faultline/faultline/internal/plural"
	"github.com/faultline/faultline/internal/results"
	"github.com/faultline/faultline/reports"
)

// printRun says what went wrong in a run, and how to see it again.
func (a *app) printRun(run *finding.Run) {
	a.sayf("\n%s, seed %s: %s", run.Scenario, seedOf(run), verdictOf(run))
	for _, f := range run.Findings {
		a.sayf("  %s: %s", f.Checker, indentRest(f.Summary, "    "))
		if f.Totals != nil {
			a.sayf("    %v", f.Totals)
		}
		if f.Checker == checker.Determinism.Name {
			a.sayf("%s", indented(strings.TrimSpace(f.Detail), "      "))
		}
	}
	for _, f := range run.Known {
		a.sayf("  %s, known: %s", f.Checker, indentRest(f.Summary, "    "))
	}
	for _, f := range run.Caveats() {
		if run.Verdict == finding.Pass {
			a.sayf("  %s: %s: %s", f.Checker, finding.NotJudged, f.Summary)
		}
	}
	if len(run.Findings) > 0 && run.Findings[0].Assumption != "" {
		a.sayf("  This is outside the fault model: %s.", run.Findings[0].Assumption)
	}
	if run.Dir != "" {
		a.sayf("  Report: %s", filepath.Join(run.Dir, folder.ReportFile))
	}
	a.printRepeat(run.Build, run.Command)
	if run.Runtime == runtime.Docker && run.Replay != "" {
		a.sayf("  Replay it exactly, without Docker: %s", run.Replay)
	}
	a.printKnownLine(known.LineFor(run))
}

func seedOf(run *finding.Run) string {
	if run.Branch {
		return fmt.Sprintf("%d (a branch)", run.Seed)
	}
	if run.Timing == 0 {
		return fmt.Sprint(run.Seed)
	}
	return fmt.Sprintf("%d, timing %d", run.Seed, run.Timing)
}

func verdictOf(run *finding.Run) string {
	switch {
	case run.Verdict == finding.Pass && run.Expect == "":
		return describePass(run)
	case run.Expect != "" && run.Standing() == finding.Pass:
		return "violation, as expected"
	case run.Expect != "" && run.Standing() == finding.Violation:
		return "control missed"
	}
	return string(run.Standing())
}

// describePass says what a pass leaves open.
func describePass(run *finding.Run) string {
	words := []string{string(finding.Pass)}
	if len(run.Known) > 0 {
		words = append(words, plural.Of(len(run.Known), "known finding"))
	}
	var names []string
	leftOut := 0
	for _, f := range run.Caveats() {
		if f.Cause == finding.LeftOut {
			leftOut++
		} else {
			names = append(names, f.Checker)
		}
	}
	if leftOut > 0 {
		names = append(names, plural.Of(leftOut, "checker"))
	}
	if len(names) > 0 {
		words = append(words, fmt.Sprintf("%s %s", english.WordSeries(names, "and"), finding.NotJudged))
	}
	return strings.Join(words, ", ")
}

func (a *app) printRepeat(build, command string) {
	a.sayf("  Repeat, on commit %s: %s", build, command)
}

func (a *app) printKnownLine(line string) {
	if line != "" {
		a.sayf("  To mark it as a known bug, add to a --known file: %s", line)
	}
}

// printKnown lists the entries that matched, each with a run that shows it, and then those that did not.
func (a *app) printKnown(entries results.KnownEntries) {
	for _, e := range entries {
		if e.Runs > 0 {
			a.sayf("\n%s\n  %s", reports.KnownTitle(e), e.Summary)
			a.printRepeat(e.Example.Build, e.Example.Command)
		}
	}
	a.printUnmatched(entries)
}

func (a *app) printUnmatched(entries results.KnownEntries) {
	for _, e := range entries {
		if e.Runs == 0 {
			a.sayf("%s", reports.KnownTitle(e))
		}
	}
}
