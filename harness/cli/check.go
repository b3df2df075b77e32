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
	"github.com/faultline/faultline/harness/internal/runindex"
	"github.com/faultline/faultline/harness/internal/saved"
	"github.com/faultline/faultline/internal/plaintext"
	"github.com/faultline/faultline/internal/spill"
)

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
			if len(paths) == 0 {
				return errors.New("check takes run folders or history files; write " + cmd.UseLine())
			}
			c.model, c.modelArgs, err = model.choose(a.harness.Protocols.Models(), cmd.Flags().Changed)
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
	addCheckBudgetFlag(cmd, &c.budget)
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
		err = errors.Join(pipeline.SaveReport(c.harness, again.Record, &again.Run), runindex.Renew(dir))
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
		return checked{}, fmt.Errorf("%s: %w", plaintext.Line(path), err)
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
