package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/internal/shell"
)

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use: filepath.Base(os.Args[0]),
		Long: `Faultline runs clusters in containers or in a deterministic simulator, under
partitions, delays, crashes and Byzantine nodes, and checks what they did.

Exit codes: 0 pass, 1 violation, 2 bad usage or input, 3 inconclusive, 4 error.
Protocols: ` + strings.Join(a.harness.Protocols.Names(), ", ") + ".",
		Example: examples(
			"run  # each protocol under the standard faults",
			a.onlyWith("kauri", "run kauri-fork  # a scenario that is meant to fail"),
			"replay faultline-out/latest  # repeat the last run exactly",
			"run "+a.anyProtocol()+"-swarm --runtime fastest --seeds 1000  # many seeds",
		),
		Version:      a.version(),
		SilenceUsage: true, SilenceErrors: true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(explainFlagError)
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", fmt.Sprintf(".FlagUsagesWrapped %d ", widthOf(a.stdout))))
	addGroup(root, "Run:", a.runCommand(), a.planCommand(), a.listCommand(), a.twinsCommand(), a.campaignCommand())
	addGroup(root, "Study results:", a.replayCommand(), a.shrinkCommand(), a.checkCommand(), a.exportCommand(), a.reportCommand())
	addGroup(root, "Analyse:", append([]*cobra.Command{a.quorumCommand()}, a.protocolCommands()...)...)
	root.AddCommand(a.overlayCommand(), a.doctorCommand(), a.cleanCommand(), a.versionCommand())
	root.AddCommand(a.workerCommands()...)
	addHelpCommand(root)
	addCompletionCommand(root)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

// addHelpCommand adds cobra's own, which left to itself exits 0 on an unknown topic.
func addHelpCommand(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	help := subcommand(root, "help")
	help.Example = examples("help run")
	help.Args = func(_ *cobra.Command, topic []string) error {
		_, _, err := root.Find(topic)
		return err
	}
}

func subcommand(parent *cobra.Command, name string) *cobra.Command {
	commands := parent.Commands()
	return commands[slices.IndexFunc(commands, func(cmd *cobra.Command) bool { return cmd.Name() == name })]
}

// examples formats arguments as commands of this program, and skips empty ones.
func examples(lines ...string) string {
	var commands []string
	for _, line := range lines {
		if line != "" {
			commands = append(commands, "  "+shell.Program()+" "+line)
		}
	}
	return strings.Join(commands, "\n")
}

// anyProtocol names a protocol, and so its standard scenario, for an example.
func (a *app) anyProtocol() string { return a.harness.Protocols[0].Name }

// onlyWith keeps a program with protocols of its own from showing an example that it cannot run.
func (a *app) onlyWith(protocol, example string) string {
	if !slices.Contains(a.harness.Protocols.Names(), protocol) {
		return ""
	}
	return example
}
