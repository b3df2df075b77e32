package cli

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/internal/topology"
	"github.com/faultline/faultline/workloads"
)

func (a *app) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:       "list [NAME]",
		Short:     "List the built-in scenarios, faults and workloads, or print one scenario",
		Example:   "  faultline list scp-fork > mine.toml",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: a.scenarios.Names(),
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
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, name := range a.scenarios.Names() {
		s, err := a.scenarios.Load(name)
		if err != nil {
			return err
		}
		if !a.json {
			fmt.Fprintf(table, "%s\t%s\n", name, s.Description)
		} else if err := printJSON(a.stdout, map[string]string{"name": name, "protocol": s.Protocol, "description": s.Description}); err != nil {
			return err
		}
	}
	if a.json {
		return nil
	}
	fmt.Fprintf(table, "\nWorkloads: %s\nTopologies: %s\n", strings.Join(workloads.Names(), " "), strings.Join(topology.Names(), " "))
	for _, proto := range a.harness.Protocols {
		fmt.Fprintf(table, "\nFaults of %s: %s\n", proto.Name, strings.Trim(fmt.Sprint(proto.Subject().Kinds()), "[]"))
		fmt.Fprintf(table, "Points of %s: %s\n", proto.Name, cmp.Or(strings.Join(proto.Points, " "), "none"))
		fmt.Fprintf(table, "Roles of %s: %s\n", proto.Name, cmp.Or(strings.Join(proto.Roles, " "), "none"))
	}
	return blameEnvironment(table.Flush())
}
