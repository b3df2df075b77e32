package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/internal/known"
	"github.com/faultline/faultline/internal/results"
	"github.com/faultline/faultline/internal/suggest"
)

// addJudgingFlags adds --checkers and --known, which set the harness's Judging.
func (a *app) addJudgingFlags(cmd *cobra.Command) {
	cmd.Flags().Func("checkers", "run only the checkers with these comma-separated `names`; \"general\" means all that are not specific to a protocol", a.pickCheckers)
	cmd.Flags().Func("known", "`file` that lists known bugs; matching findings are reported separately and do not fail the run", a.loadKnown)
	offer(cmd, "checkers", a.checkerChoices()...)
}

// addCheckBudgetFlag takes the command's PreRunE, so that every form of the command checks the value.
func addCheckBudgetFlag(cmd *cobra.Command, budget *int) {
	cmd.Flags().IntVar(budget, "check-budget", 0, "maximum number of `steps` in the linearizability search of one key (default 4000000)")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if cmd.Flags().Changed("check-budget") && *budget < 1 {
			return errors.New("--check-budget must be at least 1")
		}
		return nil
	}
}

func (a *app) checkerChoices() []string {
	return append([]string{lifecycle.GeneralCheckers}, a.harness.CheckerNames()...)
}

func (a *app) pickCheckers(list string) error {
	choices := a.checkerChoices()
	for name := range strings.SplitSeq(list, ",") {
		name = strings.TrimSpace(name)
		if !slices.Contains(choices, name) {
			return suggest.Unknown("checker", name, choices)
		}
		a.harness.Judging.Checkers = append(a.harness.Judging.Checkers, name)
	}
	return nil
}

func (a *app) loadKnown(path string) (err error) {
	judging := &a.harness.Judging
	if judging.KnownFile != "" {
		return errors.New("it takes one file; put all the entries in that")
	}
	// A history that comes from a file has its model for a protocol.
	protocols := slices.Concat(a.harness.Protocols.Names(), a.harness.Protocols.Models().Names())
	names := known.Names{Protocols: protocols, Checkers: a.harness.CheckerNames(), CheckSetting: a.checkSetting}
	for i := range a.harness.Protocols {
		for _, kind := range a.harness.Protocols[i].Nemesis().Kinds() {
			names.Faults = append(names.Faults, string(kind))
		}
	}
	slices.Sort(names.Faults)
	names.Faults = slices.Compact(names.Faults)
	judging.KnownFile = path
	judging.Known, err = known.Load(path, names)
	return err
}

// checkSetting accepts, for an entry that names no protocol, a setting that any of them has.
func (a *app) checkSetting(protocol, name, value string) error {
	var refusals []error
	for i := range a.harness.Protocols {
		p := &a.harness.Protocols[i]
		if protocol != "" && protocol != p.Name {
			continue
		}
		err := p.CheckSpelling(name, value)
		if err == nil {
			return nil
		}
		refusals = append(refusals, fmt.Errorf("%s: %w", p.Name, err))
	}
	return errors.Join(refusals...)
}

// knownIn counts the runs by the entries of --known.
func (a *app) knownIn(runs ...*finding.Run) results.KnownEntries {
	entries := results.NewKnownEntries(a.harness.Judging.Known.Lines())
	for _, run := range runs {
		entries.AddRun(run)
	}
	return entries
}

// describeJudging is equal for commands that judge alike, wherever each has its file.
func (a *app) describeJudging() string {
	judging := &a.harness.Judging
	var parts []string
	if len(judging.Checkers) > 0 {
		parts = append(parts, "checkers "+strings.Join(slices.Sorted(slices.Values(judging.Checkers)), ","))
	}
	if len(judging.Known) > 0 {
		parts = append(parts, fmt.Sprintf("known %q", slices.Sorted(slices.Values(judging.Known.Lines()))))
	}
	return strings.Join(parts, ", ")
}
