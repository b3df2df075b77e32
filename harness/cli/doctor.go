package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/docker"
	"github.com/faultline/faultline/harness/finding"
)

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that Docker can run nodes and every kind of fault",
		Long: `Check the engine, its API version and image building, then make each fault
mechanism act on two small containers. A check that fails says how to fix it,
and the exit code is 4.`,
		Example: examples("doctor", "doctor --json"),
		Args:    needsNone,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var printErr error
			err := docker.Diagnose(cmd.Context(), func(check docker.Check) {
				if !check.OK {
					a.verdict = finding.Error
				}
				switch {
				case a.json:
					printErr = errors.Join(printErr, printJSON(a.stdout, check))
				case check.OK:
					a.sayf("ok      %-10s  %s", check.Name, check.Detail)
				default:
					a.sayf("FAILED  %-10s  %s\n%20s%s", check.Name, indentRest(check.Detail, "    "), "", block(check.Advice))
				}
			})
			return blameEnvironment(errors.Join(err, printErr))
		},
	}
	a.addJSONFlag(cmd)
	return cmd
}
