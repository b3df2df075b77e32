package cli

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/sweep"
	"github.com/faultline/faultline/internal/plural"
	"github.com/faultline/faultline/reports"
)

func (c *console) printSummary(totals *sweep.Totals) {
	if totals.Runs() == 0 {
		return
	}
	if len(c.runs) <= maxRowsOfRuns {
		c.app.sayf("\n%s", tabulateRuns(c.runs, widthOf(c.app.prose())))
	} else {
		c.app.sayf("\n%s", tabulateScenarios(totals.Rows, widthOf(c.app.prose())))
		c.app.sayf("%d runs in %v, %s a second.", totals.Runs(), time.Since(c.began).Round(100*time.Millisecond), c.rate(totals.Runs()))
		for _, row := range totals.Rows {
			c.app.printRareStates(row)
		}
	}
	for _, row := range totals.Rows {
		c.app.printUntested(row)
	}
	for _, source := range slices.Sorted(maps.Keys(totals.Searches)) {
		s := totals.Searches[source]
		c.app.sayf("%s", reports.DescribeSearch(source, s.States, s.Discarded))
	}
	for _, group := range totals.Groups {
		c.app.printGroup(group)
	}
	entries := c.app.knownIn()
	entries.Add(totals.Known...)
	c.app.printKnown(entries)
	c.app.sayf("")
	for _, run := range c.runs {
		if len(c.runs) <= maxRowsOfRuns && run.Verdict == finding.Pass && run.Expect == "" && run.Dir != "" {
			c.app.sayf("Report: %s", filepath.Join(run.Dir, folder.ReportFile))
		}
	}
}

func tabulateRuns(runs []finding.Run, width int) block {
	t := table{{"SCENARIO", "RUNTIME", "SEED", "VERDICT", "COMMITS", "OK", "FAILED", "UNKNOWN", "FAULTS THAT TOOK EFFECT"}}
	for _, run := range runs {
		var faults []string
		for _, kind := range slices.Sorted(maps.Keys(run.Faults)) {
			faults = append(faults, fmt.Sprintf("%s %d", kind, run.Faults[kind]))
		}
		t = append(t, []string{run.Scenario, run.Runtime, seedOf(&run), verdictOf(&run), fmt.Sprint(run.Commits),
			strconv.Itoa(run.Ops.OK), strconv.Itoa(run.Ops.Failed), strconv.Itoa(run.Ops.Unknown), strings.Join(faults, ", ")})
	}
	return t.fit(width)
}

func tabulateScenarios(rows []*sweep.Row, width int) block {
	t := table{{"SCENARIO", "RUNTIME", "RUNS", "PASS", "VIOLATION", "INCONCLUSIVE", "ERROR"}}
	for _, row := range rows {
		cells := []string{row.Scenario, row.Runtime, strconv.Itoa(row.Runs)}
		for _, standing := range []finding.Verdict{finding.Pass, finding.Violation, finding.Inconclusive, finding.Error} {
			cells = append(cells, strconv.Itoa(row.Standings[standing]))
		}
		t = append(t, cells)
	}
	return t.fit(width)
}

func (a *app) printRareStates(row *sweep.Row) {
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
		a.sayf("%s, runs that reached each rare state: %s.", row.Scenario, strings.Join(reached, ", "))
	}
	if len(never) > 0 {
		a.sayf("%s never reached: %s.", row.Scenario, strings.Join(never, ", "))
	}
}

// printUntested says what the runs of a row leave open, though they may have passed.
func (a *app) printUntested(row *sweep.Row) {
	var leftOut []string
	for _, name := range slices.Sorted(maps.Keys(row.NotJudged)) {
		skipped := row.NotJudged[name]
		switch {
		case skipped.LeftOut:
			leftOut = append(leftOut, name)
		case row.Runs == 1:
			a.sayf("%s, not judged: %s: %s", row.Scenario, name, skipped.Reason)
		default:
			a.sayf("%s, not judged: %s in %s. The reason in the first: %s", row.Scenario, name, plural.Of(skipped.Runs, "run"), skipped.Reason)
		}
	}
	if len(leftOut) > 0 {
		a.sayf("%s, not judged, as --checkers left them out: %s.", row.Scenario, strings.Join(leftOut, ", "))
	}
	if row.Stalled > 0 {
		a.sayf("%s", row.DescribeStalls())
	}
}

func (a *app) printGroup(group *sweep.Group) {
	a.printRun(&group.First)
	switch {
	case group.Runs == 1:
	case len(group.Seeds) < 2:
		a.sayf("  %d runs ended this way.", group.Runs)
	case group.Seeds[0] == group.Seeds[1]:
		a.sayf("  %d runs of this plan ended this way.", group.Runs)
	default:
		seeds := strings.Trim(fmt.Sprint(group.Seeds), "[]")
		if group.Runs > len(group.Seeds) {
			seeds += " ..."
		}
		a.sayf("  %d seeds ended this way: %s", group.Runs, seeds)
	}
}
