package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/checker/jepsen"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/record"
)

const exportFile = "history.edn"

func (a *app) exportCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "export RUN",
		Short: "Print the history of a saved run as Jepsen's EDN",
		Example: examples(
			"export faultline-out/latest > history.edn",
			"check history.edn --model cas-register",
		),
		Args: needsOne("a run folder"), ValidArgsFunction: completeFolders,
		RunE: func(cmd *cobra.Command, dirs []string) error {
			rec, err := interruptibly(cmd.Context(), func() (*record.Record, error) { return folder.LoadRecord(dirs[0]) })
			if err != nil {
				return err
			}
			if out == "" {
				return blameEnvironment(jepsen.Export(a.stdout, rec))
			}
			if err := os.MkdirAll(out, 0o777); err != nil {
				return fmt.Errorf("--out: %w", err)
			}
			var text bytes.Buffer
			path := filepath.Join(out, exportFile)
			model, err := jepsen.ModelOf(rec.Plan.Workload.Name)
			if err = errors.Join(err, jepsen.Export(&text, rec)); err == nil {
				err = folder.WriteFile(path, text.Bytes())
			}
			if err == nil {
				a.sayf("Wrote %s. To check it: %s", printable(path), printable(commandLine("check", path, "--model", model.Name)))
			}
			return blameEnvironment(err)
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "`folder` to write "+exportFile+" in (default: standard output)")
	completeFlag(cmd, "out", completeFolders)
	return cmd
}
