package bench

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/reports"
)

const paperFile = "paper.html"

func paperCommand(program protocol.Program) *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:     "paper",
		Short:   "Repeat Kauri's published evaluation, and plot it in one HTML page",
		Example: program.Examples("bench paper --out results"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := program.PrepareOut(out, paperFile); err != nil {
				return err
			}
			err := runPaper(cmd, program, filepath.Join(out, paperFile))
			if err != nil {
				program.SetVerdict(finding.Error)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&out, "out", "faultline-out", "`folder` for "+paperFile)
	_ = cmd.MarkFlagDirname("out") // It fails only if the command lacks the flag.
	return cmd
}

func runPaper(cmd *cobra.Command, program protocol.Program, path string) error {
	b, err := New(program.Protocol)
	if err != nil {
		return err
	}
	stdout := cmd.OutOrStdout()
	fmt.Fprintln(stdout, "Simulating Kauri's evaluation, which takes about half a minute.")
	page, err := b.Paper(cmd.Context(), func(title string) { fmt.Fprintln(stdout, "  done:", title) })
	failed, ok := errors.AsType[failedRunError](err)
	if ok {
		program.SetVerdict(failed.Verdict)
		fmt.Fprintf(stdout, "%s: %v\n", failed.Verdict, failed)
		return nil
	}
	if err != nil {
		return err
	}
	var html bytes.Buffer
	if err := reports.WritePaper(&html, page, program.Build); err != nil {
		return err
	}
	if err := folder.WriteOwn(path, html.Bytes()); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "Wrote %s.\n", path)
	return nil
}
