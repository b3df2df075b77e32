package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/checker/jepsen"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/shell"
	"github.com/faultline/faultline/harness/record"
)

const exportFile = "history.edn"

func (a *app) exportCommand() *cobra.Command {
	var out, key string
	cmd := &cobra.Command{
		Use:   "export RUN",
		Short: "Print the history of a saved run as Jepsen's EDN",
		Long: `Print the history of a saved run as Jepsen's EDN.

"faultline check" can read the whole history, and so can Elle for list-append.
For Knossos (a register or a set) and for Jepsen's set and bank checkers, export
one key at a time with --key. Given a whole history, they mistake [key value]
pairs for values and reach a wrong verdict.`,
		Example: examples(
			"export faultline-out/latest > history.edn",
			"check history.edn --model cas-register",
			"export faultline-out/latest --key 0 > for-knossos.edn",
		),
		Args: needsOne("a run folder"), ValidArgsFunction: completeFolders,
		RunE: func(cmd *cobra.Command, dirs []string) error {
			rec, err := interruptibly(cmd.Context(), func() (*record.Record, error) { return folder.LoadRecord(dirs[0]) })
			if err != nil {
				return err
			}
			format := a.formatOf(rec)
			write := func(w io.Writer) error { return jepsen.Export(w, rec, format) }
			if cmd.Flags().Changed("key") {
				write, err = keyWriter(rec, format, key)
			}
			if err != nil {
				return fmt.Errorf("--key: %w", err)
			}
			return a.export(write, format.Model, out)
		},
	}
	cmd.Flags().StringVar(&key, "key", "", "`number` of the one key to export, in the form that Knossos reads")
	cmd.Flags().StringVar(&out, "out", "", "`folder` to write "+exportFile+" in (default: standard output)")
	completeFlag(cmd, "out", completeFolders)
	return cmd
}

func (a *app) formatOf(rec *record.Record) *jepsen.Format {
	workload, err := a.harness.Protocols.WorkloadOf(rec.Plan)
	if err != nil {
		// The default format suits a workload that this program does not know.
		return &jepsen.Format{}
	}
	return &workload.Jepsen
}

func keyWriter(rec *record.Record, format *jepsen.Format, name string) (func(io.Writer) error, error) {
	key, err := strconv.ParseInt(strings.TrimPrefix(name, "k"), 10, 64)
	if err != nil {
		return nil, fmt.Errorf("%q is not a key; write one like 0 or k0", name)
	}
	return func(w io.Writer) error { return jepsen.ExportKey(w, rec, format, key) }, jepsen.CheckKey(rec, format, key)
}

func (a *app) export(write func(io.Writer) error, model, out string) error {
	if out == "" {
		return blameEnvironment(write(a.stdout))
	}
	err := os.MkdirAll(out, 0o777)
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	var text bytes.Buffer
	_ = write(&text) // A Buffer never fails to write.
	path := filepath.Join(out, exportFile)
	err = folder.WriteOwn(path, text.Bytes())
	switch {
	case err != nil:
		return blameEnvironment(err)
	case model == "":
		a.sayf("Wrote %s.", path)
	default:
		a.sayf("Wrote %s. To check it: %s", path, shell.Command("check", path, "--model", model))
	}
	return nil
}
