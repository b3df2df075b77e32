package cli

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/faultline/faultline/checker/jepsen"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/internal/known"
)

// checkResult is the object that check --json prints.
type checkResult struct {
	File     string            `json:"file"`
	Verdict  finding.Verdict   `json:"verdict"`
	Dir      string            `json:"dir"`
	Ops      finding.Ops       `json:"ops"`
	Findings []finding.Finding `json:"findings"`
	Known    []finding.Finding `json:"known,omitempty"`
	// NotJudged is set only for a run folder.
	NotJudged []finding.Finding `json:"not_judged,omitempty"`
	// Anomalies has the name of each that was found, and Counterexample the operations that show the first violation.
	Anomalies      []string           `json:"anomalies"`
	Counterexample []jepsen.Operation `json:"counterexample"`
	Command        string             `json:"command"`
}

func (o *checked) result(path string) checkResult {
	run := &o.run
	result := checkResult{
		File: path, Verdict: run.Verdict, Dir: run.Dir, Ops: run.Ops, Command: run.Command,
		Findings: run.Findings, Known: run.Known, NotJudged: run.NotJudged,
		Anomalies: []string{}, Counterexample: append([]jepsen.Operation{}, o.counterexample...),
	}
	for _, f := range run.AllFindings() {
		for _, anomaly := range f.Anomalies {
			result.Anomalies = append(result.Anomalies, anomaly.Name)
		}
	}
	return result
}

func (c *checkCommand) print(path string, outcome *checked) error {
	if c.json {
		return printJSON(c.stdout, outcome.result(path))
	}
	run := &outcome.run
	c.sayf("%s: %s", path, verdictOf(run))
	findings := run.AllFindings()
	widest := 0
	for _, f := range findings {
		widest = max(widest, len(f.Label()))
	}
	for _, f := range findings {
		c.sayf("  %-*s  %s: %s", widest, f.Label(), f.Checker, f.Summary)
		if f.Totals != nil {
			c.sayf("    %v", f.Totals)
		}
		if f.Detail != "" && len(f.Operations)+len(f.Anomalies) > 0 {
			c.sayf("%s", indented(briefDetail(&f), "    "))
		}
	}
	c.sayf("  Report: %s", filepath.Join(run.Dir, folder.ReportFile))
	if run.Standing() != finding.Pass {
		c.printRepeat(run.Build, run.Command)
		c.printKnownLine(known.LineFor(run))
	}
	return nil
}

// briefDetail shortens a long counterexample to what a terminal shows at once. A list
// of anomalies begins with the worst, and one of operations ends with the wrong answer.
func briefDetail(f *finding.Finding) string {
	const maxLines = 30
	lines := strings.Split(strings.TrimSpace(f.Detail), "\n")
	hidden := len(lines) - maxLines
	switch {
	case hidden < 2:
		return strings.Join(lines, "\n")
	case len(f.Anomalies) > 0:
		return fmt.Sprintf("%s\n(%d more lines are in the report)", strings.Join(lines[:maxLines], "\n"), hidden)
	}
	return fmt.Sprintf("(%d earlier lines are in the report)\n%s", hidden, strings.Join(lines[hidden:], "\n"))
}
