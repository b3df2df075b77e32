package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/internal/faults"
	"github.com/faultline/faultline/harness/internal/topology"
)

func (a *app) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [NAME]",
		Short: "List scenarios, faults and workloads, or print one scenario",
		Long: `Without an argument, list the built-in scenarios, workloads and topologies, and
the faults, points and roles of each protocol. With the name of a scenario,
print its file.`,
		Example:           examples("list", "list "+a.anyProtocol()+" > mine.toml"),
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: onlyFirst(cobra.FixedCompletions(a.scenarios.Names(), cobra.ShellCompDirectiveNoFileComp)),
		RunE: func(_ *cobra.Command, names []string) error {
			if len(names) == 0 {
				return a.listAll()
			}
			text, err := a.scenarios.Source(names[0])
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(a.stdout, map[string]string{"name": names[0], "toml": string(text)})
			}
			_, err = a.stdout.Write(text)
			return blameEnvironment(err)
		},
	}
	a.addJSONFlag(cmd)
	return cmd
}

func (a *app) listAll() error {
	var text strings.Builder
	add := func(head, words string) {
		fmt.Fprintln(&text, wrapWords(head, strings.Fields(words), widthOf(a.stdout)))
	}
	names := a.scenarios.Names()
	widest := len(slices.MaxFunc(names, func(a, b string) int { return len(a) - len(b) }))
	for _, name := range names {
		s, err := a.scenarios.Load(name)
		if err == nil && a.json {
			err = printJSON(a.stdout, map[string]string{"name": name, "protocol": s.Protocol, "description": s.Description})
		}
		if err != nil {
			return err
		}
		add(fmt.Sprintf("%-*s ", widest, name), s.Description)
	}
	if a.json {
		return nil
	}
	text.WriteString("\n")
	add("Workloads:", strings.Join(a.harness.Protocols.WorkloadNames(), " "))
	add("Topologies:", strings.Join(topology.Names(), " "))
	add("Points of every protocol:", strings.Join(faults.GeneralPoints, " "))
	for _, proto := range a.harness.Protocols {
		text.WriteString("\n")
		add("Faults of "+proto.Name+":", strings.Trim(fmt.Sprint(proto.Nemesis().Kinds()), "[]"))
		add("Points of "+proto.Name+":", cmp.Or(strings.Join(proto.Points, " "), "none"))
		add("Roles of "+proto.Name+":", cmp.Or(strings.Join(proto.Roles, " "), "none"))
	}
	_, err := io.WriteString(a.stdout, text.String())
	return blameEnvironment(err)
}
