package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/campaign"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/sweep"
	"github.com/faultline/faultline/internal/nightly"
	"github.com/faultline/faultline/reports"
)

func (a *app) reportCommand() *cobra.Command {
	var out, baseline string
	cmd := &cobra.Command{
		Use:   "report DIR...",
		Short: "Merge shards, campaigns and runs into one report",
		Long: `Sum up campaign folders, output folders and run folders as a page, JUnit XML, Markdown
and JSON. The exit code is that of all their runs; a shard that is missing or has not
finished makes it 3 at best.`,
		Example: `  faultline report shard-*
  faultline report shards --baseline last-night --out tonight`,
		RunE: func(_ *cobra.Command, dirs []string) error {
			if len(dirs) == 0 {
				return errors.New("report takes one or more folders, such as faultline-out")
			}
			merged, err := campaign.Merge(dirs, out, a.harness.Protocols)
			if err != nil {
				return err
			}
			if earlier, err := a.loadBaseline(baseline); err != nil {
				return err
			} else if earlier != nil {
				merged.Compare(baseline, earlier)
			}
			if err := merged.Write(out); err != nil {
				return blameUnlessRefused(err)
			}
			return blameEnvironment(a.conclude(out, &merged.Campaign))
		},
	}
	cmd.Flags().StringVar(&out, "out", "faultline-out/report", "`folder` for the report, which replaces an earlier one there")
	addBaselineFlag(cmd, &baseline)
	a.addJSONFlag(cmd)
	return cmd
}

func addBaselineFlag(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "baseline", "", "`folder` of an earlier campaign, against which groups are new, recurring or not seen again")
}

// loadBaseline returns nil if there is to be none.
func (a *app) loadBaseline(dir string) (*campaign.Summary, error) {
	if dir == "" {
		return nil, nil
	}
	earlier, err := campaign.Merge([]string{dir}, "", a.harness.Protocols)
	if err != nil {
		return nil, fmt.Errorf("--baseline: %w", err)
	}
	return earlier.Summary, nil
}

func writeCampaignPages(dir string, c *nightly.Campaign) error {
	for name, write := range map[string]func(io.Writer, *nightly.Campaign) error{
		folder.IndexFile: reports.WriteCampaign, "junit.xml": reports.WriteJUnit, "summary.md": reports.WriteMarkdown,
	} {
		var text bytes.Buffer
		if err := write(&text, c); err != nil {
			return err
		}
		if err := folder.WriteFile(filepath.Join(dir, name), text.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

// conclude sets the app's verdict, tells of the results even if the disk is full, and writes the pages.
func (a *app) conclude(dir string, c *nightly.Campaign) error {
	a.verdict = finding.Worse(a.verdict, c.Verdict)
	table := tabwriter.NewWriter(a.prose(), 0, 0, 2, ' ', 0)
	tabulateScenarios(table, &sweep.Tally{Rows: campaign.SweepRows(c)})
	_ = table.Flush() // The exit code and the reports do not depend on the terminal.
	for _, g := range c.Groups {
		a.tellCampaignGroup(dir, g)
	}
	a.sayf("")
	for _, sentence := range slices.Concat(c.Notes, c.Gaps) {
		a.sayf("%s", printable(sentence))
	}
	a.sayf("%s", reports.Headline(c))
	err := writeCampaignPages(dir, c)
	if err == nil {
		a.sayf("Report: %s", filepath.Join(dir, folder.IndexFile))
	}
	if a.json {
		err = errors.Join(err, printJSON(a.stdout, c))
	}
	return err
}

func (a *app) tellCampaignGroup(dir string, g *nightly.Group) {
	e := &g.Example
	a.sayf("\n%s\n  %s", printable(reports.GroupTitle(g)), printable(e.Summary))
	if symptoms := reports.Symptoms(g); symptoms != "" {
		a.sayf("  The group shows as %s.", printable(symptoms))
	}
	if e.Dir != "" {
		a.sayf("  Report: %s", filepath.Join(dir, e.Dir, folder.ReportFile))
	}
	if e.Shrunk != "" {
		a.sayf("  Shrunk to %s: %s", printable(e.Size), filepath.Join(dir, e.Shrunk, folder.PlanFile))
	}
	a.sayf("  Repeat, on commit %s: %s", printable(e.Build), printable(e.Command))
}
