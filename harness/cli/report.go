package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/internal/campaign"
	"github.com/faultline/faultline/harness/internal/folder"
)

func (a *app) reportCommand() *cobra.Command {
	var out, baseline string
	cmd := &cobra.Command{
		Use:   "report DIR...",
		Short: "Merge shards, campaigns and runs into one report",
		Long: `Merge campaign folders, output folders and run folders into one report, as
HTML, JUnit XML, Markdown and JSON. The exit code covers all their runs. If a
shard is missing or has not finished, the exit code is never 0.`,
		Example: examples(
			"report faultline-out",
			"report shard-* --baseline last-night --out tonight",
		),
		ValidArgsFunction: completeFolders,
		RunE: func(cmd *cobra.Command, dirs []string) error {
			if len(dirs) == 0 {
				return errors.New("report takes one or more folders, such as faultline-out")
			}
			merged, err := interruptibly(cmd.Context(), func() (*campaign.Merger, error) { return a.merge(dirs, baseline, out) })
			if err == nil {
				err = blameUnlessRefused(merged.Write(out))
			}
			if err != nil {
				return removeOldPages(out, err)
			}
			return blameEnvironment(a.reportCampaign(out, &merged.Campaign))
		},
	}
	cmd.Flags().StringVar(&out, "out", "faultline-out/report", "`folder` for the report, which replaces an earlier one there")
	completeFlag(cmd, "out", completeFolders)
	addBaselineFlag(cmd, &baseline)
	a.addJSONFlag(cmd)
	return cmd
}

func (a *app) merge(dirs []string, baseline, out string) (*campaign.Merger, error) {
	merged, err := campaign.Merge(dirs, out, a.harness.Protocols)
	if err != nil {
		return nil, err
	}
	earlier, err := a.loadBaseline(baseline)
	if earlier != nil {
		merged.Compare(baseline, earlier)
	}
	return merged, err
}

// removeOldPages removes the pages of an earlier report, which would pass for those of
// the one that failed. Its data stays, since it may be the baseline of the next try.
func removeOldPages(dir string, failure error) error {
	refused := errors.As(failure, new(campaign.Refusal)) || errors.As(failure, new(*folder.ClashError))
	if refused || !campaign.IsReport(dir) {
		return failure
	}
	if err := campaign.RemovePages(dir); err != nil {
		return errors.Join(failure, err)
	}
	return fmt.Errorf("%w\nThe pages of the earlier report in %s are removed, and its data is kept", failure, dir)
}

func addBaselineFlag(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "baseline", "", "`folder` of an earlier campaign; failures are marked as new, recurring or not seen again, and a campaign's guided search continues from its saved plans")
	completeFlag(cmd, "baseline", completeFolders)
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
