package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/runindex"
)

// besideRuns are the entries of --out that a command replaces when it saves run folders.
var besideRuns = []string{folder.IndexFile, folder.LatestLink}

func (a *app) addOutFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.out, "out", "faultline-out", "`folder` in which each run gets its own folder")
	completeFlag(cmd, "out", completeFolders)
}

// checkOut refuses an output folder in which a user has a file under one of the names.
func (a *app) checkOut(names ...string) error {
	if a.out == "" {
		return errors.New("--out needs a folder")
	}
	if err := folder.CheckOwn(a.out, names...); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return nil
}

// prepareOut also makes the output folder and tries it, so that no work is done whose results would be lost.
func (a *app) prepareOut(names ...string) error {
	if err := a.checkOut(names...); err != nil {
		return err
	}
	if err := os.MkdirAll(a.out, 0o777); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	probe, err := os.CreateTemp(a.out, "*.tmp")
	if err != nil {
		return blameEnvironment(fmt.Errorf("cannot write in %s: %w; name another folder with --out", a.out, errors.Unwrap(err)))
	}
	return blameEnvironment(errors.Join(probe.Close(), os.Remove(probe.Name())))
}

// updateOut points "latest" at a run folder, and renews the index.
func (a *app) updateOut(latest string) error {
	return blameEnvironment(errors.Join(folder.MarkLatest(latest), a.updateIndex()))
}

func (a *app) updateIndex() error {
	index, err := runindex.Save(a.out)
	if err == nil {
		a.sayf("All reports: %s", index)
	}
	return err
}
