package cli

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/internal/shell"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/suggest"
)

var (
	completeFolders = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	// completeSaved offers run folders and plan files.
	completeSaved = cobra.FixedCompletions([]string{"toml"}, cobra.ShellCompDirectiveFilterFileExt)
)

// addCompletionCommand adds cobra's own, which left to itself exits 0 on an unknown shell.
func addCompletionCommand(root *cobra.Command) {
	// Most flags take numbers, so files are offered only where a command asks for them.
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.InitDefaultCompletionCmd()
	cmd := subcommand(root, "completion")
	cmd.Short = "Print the script that makes a shell complete commands"
	cmd.Example = "  source <(" + shell.Command("completion", "bash") + ")\n" + examples("completion fish | source")
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		var shells []string
		for _, shell := range cmd.Commands() {
			shells = append(shells, shell.Name())
		}
		return suggest.Unknown("shell", args[0], shells)
	}
}

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(flag, complete) // It fails only if the command lacks the flag.
}

// offer completes a flag with fixed words.
func offer[Word ~string](cmd *cobra.Command, flag string, words ...Word) {
	choices := make([]string, len(words))
	for i, word := range words {
		choices[i] = string(word)
	}
	completeFlag(cmd, flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

// filesOr leaves the shell to offer files where none of the names fits.
func filesOr(names ...string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		fitting := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasPrefix(name, typed) })
		return fitting, cobra.ShellCompDirectiveDefault
	}
}

// onlyFirst is for a command that takes one argument.
func onlyFirst(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, typed)
	}
}

// completeScenarios names the files in this folder itself, or a built-in name with the same start would hide them.
func (a *app) completeScenarios(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	files, _ := filepath.Glob("*.toml") // It fails only on a malformed pattern.
	return filesOr(append(a.scenarios.Names(), files...)...)(cmd, args, typed)
}

// completeFaults completes the last kind in a list.
func (a *app) completeFaults(_ *cobra.Command, _ []string, typed string) (lists []string, _ cobra.ShellCompDirective) {
	earlier := typed[:strings.LastIndexByte(typed, ',')+1]
	if earlier == "" {
		lists = []string{scenario.AllFaults, scenario.NoFaults}
	}
	for _, proto := range a.harness.Protocols {
		for _, kind := range proto.Nemesis().Kinds() {
			if !slices.Contains(strings.Split(earlier, ","), string(kind)) {
				lists = append(lists, earlier+string(kind))
			}
		}
	}
	slices.Sort(lists)
	return slices.Compact(lists), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// completeNodes offers the nodes of the run or plan that the command names.
func completeNodes(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	for _, path := range args {
		if isFolder(path) {
			path = filepath.Join(path, folder.PlanFile)
		}
		if p, err := pipeline.ReadPlan(path); err == nil {
			names = p.Names(plan.FirstN(len(p.Nodes)))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
