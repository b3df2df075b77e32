package cli

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/sweep"
	"github.com/faultline/faultline/harness/runtime"
)

// printable keeps a name from a file from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return '?'
		}
		return r
	}, text)
}

func (c *console) summarise(tally *sweep.Tally) {
	c.clearStatus()
	if tally.Runs() == 0 {
		return
	}
	table := tabwriter.NewWriter(c.app.prose(), 0, 0, 2, ' ', 0)
	if len(c.runs) <= mostRowsOfRuns {
		tabulateRuns(table, c.runs)
	} else {
		tabulateScenarios(table, tally)
	}
	_ = table.Flush() // The exit code and the reports do not depend on the terminal.
	if len(c.runs) > mostRowsOfRuns {
		c.app.sayf("%d runs in %v, %s a second.", tally.Runs(), time.Since(c.began).Round(100*time.Millisecond), c.rate(tally.Runs()))
		for _, row := range tally.Rows {
			c.app.tellReach(row)
		}
	}
	for _, group := range tally.Groups {
		c.app.tellGroup(group)
	}
	c.app.sayf("")
	for _, run := range c.runs {
		if len(c.runs) <= mostRowsOfRuns && run.Verdict == finding.Pass && run.Expect == "" && run.Dir != "" {
			c.app.sayf("Report: %s", filepath.Join(run.Dir, folder.ReportFile))
		}
	}
}

func tabulateRuns(table *tabwriter.Writer, runs []finding.Run) {
	fmt.Fprintln(table, "\nSCENARIO\tRUNTIME\tSEED\tVERDICT\tCOMMITS\tOK\tFAILED\tUNKNOWN\tFAULTS THAT TOOK EFFECT")
	for _, run := range runs {
		var faults []string
		for _, kind := range slices.Sorted(maps.Keys(run.Faults)) {
			faults = append(faults, fmt.Sprintf("%s %d", kind, run.Faults[kind]))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%d\t%d\t%d\t%s\n", printable(run.Scenario), run.Runtime, seedOf(&run), verdictOf(&run),
			run.Commits, run.Ops.OK, run.Ops.Failed, run.Ops.Unknown, strings.Join(faults, ", "))
	}
}

func seedOf(run *finding.Run) string {
	if run.Timing == 0 {
		return fmt.Sprint(run.Seed)
	}
	return fmt.Sprintf("%d, timing %d", run.Seed, run.Timing)
}

func verdictOf(run *finding.Run) string {
	switch {
	case run.Expect == "" || run.Verdict == finding.Error:
		return string(run.Verdict)
	case run.Standing() == finding.Pass:
		return "violation, as expected"
	case run.Standing() == finding.Inconclusive:
		return string(finding.Inconclusive)
	}
	return "control missed"
}

func tabulateScenarios(table *tabwriter.Writer, tally *sweep.Tally) {
	fmt.Fprintln(table, "\nSCENARIO\tRUNTIME\tRUNS\tPASS\tVIOLATION\tINCONCLUSIVE\tERROR")
	for _, row := range tally.Rows {
		s := row.Standings
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%d\t%d\n", printable(row.Scenario), row.Runtime, row.Runs,
			s[finding.Pass], s[finding.Violation], s[finding.Inconclusive], s[finding.Error])
	}
}

func (a *app) tellReach(row *sweep.Row) {
	proto, err := a.harness.Protocols.Find(row.Protocol)
	if err != nil {
		return
	}
	var reached, never []string
	for _, point := range proto.Rare {
		if runs := row.Reached[point]; runs > 0 {
			reached = append(reached, fmt.Sprintf("%s %d", point, runs))
		} else {
			never = append(never, point)
		}
	}
	if len(reached) > 0 {
		a.sayf("%s, runs that reached each rare state: %s.", printable(row.Scenario), strings.Join(reached, ", "))
	}
	if row.Stalled > 0 {
		a.sayf("%s: in %d runs no operation succeeded before the heal.", printable(row.Scenario), row.Stalled)
	}
	if len(never) > 0 {
		a.sayf("%s never reached: %s.", printable(row.Scenario), strings.Join(never, ", "))
	}
}

func (a *app) tellGroup(group *sweep.Group) {
	run := &group.First
	a.tellRun(run)
	if group.Runs > 1 && group.Seeds[0] == group.Seeds[1] {
		a.sayf("  %d runs of this plan went this way.", group.Runs)
	} else if group.Runs > 1 {
		seeds := strings.Trim(fmt.Sprint(group.Seeds), "[]")
		if group.Runs > len(group.Seeds) {
			seeds += " ..."
		}
		a.sayf("  %d seeds went this way: %s", group.Runs, seeds)
	}
}

// tellRun says what went wrong in a run, and how to see it again.
func (a *app) tellRun(run *finding.Run) {
	a.sayf("\n%s, seed %s: %s", printable(run.Scenario), seedOf(run), verdictOf(run))
	for _, f := range run.Findings {
		a.sayf("  %s: %s", f.Checker, printable(strings.ReplaceAll(f.Summary, "\t", "    "))) // A stack trace has tabs.
		if f.Checker == checker.Determinism.Name {
			a.sayf("    %s", strings.ReplaceAll(printableBlock(strings.TrimSpace(f.Detail)), "\n", "\n    "))
		}
	}
	if len(run.Findings) > 0 && run.Findings[0].Assumption != "" {
		a.sayf("  This is outside the fault model: %s.", run.Findings[0].Assumption)
	}
	if run.Dir != "" {
		a.sayf("  Report: %s", filepath.Join(run.Dir, folder.ReportFile))
	}
	a.sayf("  Repeat, on commit %s: %s", run.Build, printable(run.Command))
	if run.Runtime == runtime.Docker && run.Replay != "" {
		a.sayf("  Replay it exactly, without Docker: %s", printable(run.Replay))
	}
}
