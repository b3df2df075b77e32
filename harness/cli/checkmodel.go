package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/checker/jepsen"
)

// modelFlags are those that say what the operations in a file mean.
type modelFlags struct {
	name, initial, consistency string
	negativeBalances           bool
	total                      int64
}

func (f *modelFlags) add(cmd *cobra.Command, models jepsen.Models) {
	levels := jepsen.Consistencies()
	flags := cmd.Flags()
	flags.StringVar(&f.name, "model", "", "`name` of the files' model: "+strings.Join(models.Names(), ", "))
	flags.StringVar(&f.initial, "initial", "", "`value` that each register holds at the start, in EDN")
	flags.StringVar(&f.consistency, "consistency", levels[0], "`level` that list-append or rw-register must meet: "+strings.Join(levels, ", "))
	flags.BoolVar(&f.negativeBalances, "allow-negative-balances", false, "let the accounts of Jepsen's bank be overdrawn")
	flags.Int64Var(&f.total, "total-amount", 0, "`sum` that the balances of Jepsen's bank must add up to (default: the first read's, if the history confirms it)")
	offer(cmd, "model", models.Names()...)
	offer(cmd, "consistency", levels...)
}

// choose returns the model, or nil if none is named, and the arguments that choose it again.
func (f *modelFlags) choose(models jepsen.Models, given func(flag string) bool) (model *jepsen.Model, args []string, err error) {
	if given("model") {
		model, err = models.Find(f.name)
		if err != nil {
			return nil, nil, fmt.Errorf("--model: %w", err)
		}
		args = []string{"--model", model.Name}
	}
	for _, setting := range []struct {
		args  []string
		given bool
		apply func() error
	}{
		{[]string{"--initial", f.initial}, given("initial"), func() error { return model.SetInitial(f.initial) }},
		{[]string{"--consistency", f.consistency}, given("consistency"), func() error { return model.SetConsistency(f.consistency) }},
		{[]string{"--allow-negative-balances"}, f.negativeBalances, func() error { return model.AllowNegativeBalances() }},
		{[]string{"--total-amount", fmt.Sprint(f.total)}, given("total-amount"), func() error { return model.SetTotal(f.total) }},
	} {
		if !setting.given {
			continue
		}
		if model == nil {
			return nil, nil, fmt.Errorf("%s is for files, and needs --model", setting.args[0])
		}
		err = setting.apply()
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", setting.args[0], err)
		}
		args = append(args, setting.args...)
	}
	return model, args, nil
}
