package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/checker/jepsen"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/internal/saved"
	"github.com/faultline/faultline/internal/known"
	"github.com/faultline/faultline/internal/spill"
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

// checked is the outcome for one argument.
type checked struct {
	run            finding.Run
	counterexample []jepsen.Operation
}

// checkCommand is one use of the check command.
type checkCommand struct {
	*app
	// model is nil if none was named.
	model *jepsen.Model
	// modelArgs are the flags that chose it and set it up.
	modelArgs []string
	budget    int
	// latest is the last folder that was made for a file.
	latest string
}

func (a *app) checkCommand() *cobra.Command {
	c := checkCommand{app: a}
	var model modelFlags
	cmd := &cobra.Command{
		Use:   "check RUN... | FILE... --model NAME",
		Short: "Check a saved run again, or a Jepsen history",
		Long: `Run every checker again on a run folder, or check files against a model. A
file may be Jepsen's EDN, JSON, JSON Lines or text log. Each gets a report.`,
		Example: examples(
			"check faultline-out/latest",
			"check history.edn --model cas-register",
			"check history.edn --model list-append --consistency serializable",
		),
		ValidArgsFunction: filesOr(),
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			given := cmd.Flags().Changed
			switch {
			case len(paths) == 0:
				return errors.New("check takes run folders or history files; write " + cmd.UseLine())
			case given("check-budget") && c.budget < 1:
				return errors.New("--check-budget must be at least 1")
			}
			c.model, c.modelArgs, err = model.choose(a.harness.Protocols.Models(), given)
			if err != nil {
				return err
			}
			if c.model != nil {
				if err := a.checkOut(besideRuns...); err != nil {
					return err
				}
			}
			_, err = interruptibly(cmd.Context(), func() (struct{}, error) { return struct{}{}, c.checkAll(paths) })
			return err
		},
	}
	model.add(cmd, a.harness.Protocols.Models())
	cmd.Flags().IntVar(&c.budget, "check-budget", 0, "most `steps` that the linearizability search may take for one key (default 4000000)")
	a.addJudgingFlags(cmd)
	a.addOutFlag(cmd)
	a.addJSONFlag(cmd)
	return cmd
}

// checkAll goes on past a bad file, so that one does not hide the verdicts of the rest.
func (c *checkCommand) checkAll(paths []string) (err error) {
	entries := c.knownIn()
	for _, path := range paths {
		check := c.checkFile
		if isFolder(path) {
			check = c.checkRun
		}
		outcome, problem := check(path)
		if problem == nil {
			c.verdict = finding.Worse(c.verdict, outcome.run.Standing())
			entries.AddRun(&outcome.run)
			problem = c.print(path, &outcome)
		}
		err = errors.Join(err, problem)
	}
	c.printUnmatched(entries)
	if c.latest != "" {
		err = errors.Join(err, c.updateOut(c.latest))
	}
	return err
}

func (c *checkCommand) checkRun(dir string) (checked, error) {
	if c.model != nil {
		return checked{}, fmt.Errorf("%s is a folder, and --model is for files; name the history in it, or leave --model out for a run", dir)
	}
	var trace spill.Trace
	defer trace.Free()
	again, err := saved.Check(c.harness, &trace, dir, c.budget)
	if err != nil {
		return checked{}, err
	}
	if again.Damage != nil {
		again.Run.Command = c.command(dir)
		c.sayf("%v. The record is undamaged, so its verdict and report are written again.", again.Damage)
	}
	if again.KeepsViolation {
		c.sayf("%s keeps its report of a violation, which this check did not find.", dir)
	}
	if again.Outdated {
		err = pipeline.SaveReport(c.harness, again.Record, &again.Run)
	}
	outcome := checked{run: again.Run}
	for _, f := range again.Run.AllFindings() {
		if f.Verdict == finding.Violation && outcome.counterexample == nil {
			outcome.counterexample = jepsen.OperationsOf(again.Record, c.formatOf(again.Record), f.Operations)
		}
	}
	return outcome, blameEnvironment(err)
}

func (c *checkCommand) checkFile(path string) (checked, error) {
	run, counterexample, err := c.judgeFile(path)
	if err != nil {
		return checked{}, fmt.Errorf("%s: %w", printable(path), err)
	}
	run.Scenario = path
	run.Build = c.harness.Build
	run.Command = c.command(path)
	run.Dir, err = folder.Create(c.out, "check-"+filepath.Base(path))
	if err != nil {
		return checked{}, fmt.Errorf("--out: %w", err)
	}
	c.latest = run.Dir
	err = pipeline.SaveHistoryReport(&run)
	return checked{run, counterexample}, blameEnvironment(err)
}

func (c *checkCommand) judgeFile(path string) (finding.Run, []jepsen.Operation, error) {
	file, err := os.Open(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return finding.Run{}, nil, cause.Err
	}
	defer func() { _ = file.Close() }() // It was only read.
	if c.model == nil {
		return finding.Run{}, nil, fmt.Errorf("a file needs --model, one of %s", strings.Join(c.harness.Protocols.Models().Names(), ", "))
	}
	return saved.CheckHistory(c.harness, file, c.model, c.budget)
}

func (c *checkCommand) command(path string) string {
	args := append([]string{"check", path}, c.modelArgs...)
	if c.budget > 0 {
		args = append(args, "--check-budget", strconv.Itoa(c.budget))
	}
	return c.harness.Command(args...)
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
		c.sayf("  Repeat, on commit %s: %s", run.Build, run.Command)
		c.printKnownLine(known.LineFor(run))
	}
	return nil
}

// briefDetail shortens a long counterexample to what a terminal shows at once. A list
// of anomalies begins with the gravest, and one of operations ends with the wrong answer.
func briefDetail(f *finding.Finding) string {
	const mostLines = 30
	lines := strings.Split(strings.TrimSpace(f.Detail), "\n")
	hidden := len(lines) - mostLines
	switch {
	case hidden < 2:
		return strings.Join(lines, "\n")
	case len(f.Anomalies) > 0:
		return fmt.Sprintf("%s\n(%d more lines are in the report)", strings.Join(lines[:mostLines], "\n"), hidden)
	}
	return fmt.Sprintf("(%d earlier lines are in the report)\n%s", hidden, strings.Join(lines[hidden:], "\n"))
}
