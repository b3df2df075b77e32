package cli

import (
	"github.com/spf13/cobra"

	"github.com/faultline/faultline/docker"
)

func (a *app) cleanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Remove what killed runs left behind in Docker",
		Long: `Remove the containers and networks of runs that died, and the node images that
nothing uses. It leaves alone what belongs to a live run, anything that
Faultline did not make, and all run folders.`,
		Example: examples("clean"),
		Args:    needsNone,
		RunE: func(cmd *cobra.Command, _ []string) error {
			removed, err := docker.Clean(cmd.Context())
			if err != nil {
				return blameEnvironment(err)
			}
			if a.json {
				return printJSON(a.stdout, removed)
			}
			a.sayf("Removed: containers %d, networks %d, images %d.", removed.Containers, removed.Networks, removed.Images)
			return nil
		},
	}
	a.addJSONFlag(cmd)
	return cmd
}
