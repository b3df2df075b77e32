package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/campaign"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/saved"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/internal/plural"
	"github.com/faultline/faultline/internal/results"
	"github.com/faultline/faultline/reports"
)

// campaignConsole implements scheduler.Observer.
type campaignConsole struct {
	*console
	// unsavedMutex guards the app's verdict, which the work of either runtime may set.
	unsavedMutex sync.Mutex
}

func (c *campaignConsole) Unsaved(run *finding.Run) {
	c.unsavedMutex.Lock()
	defer c.unsavedMutex.Unlock()
	c.app.verdict = finding.Violation
	c.app.printRun(run)
}

func (c *campaignConsole) Shrink(ctx context.Context, run *finding.Run, o saved.ShrinkOptions) *finding.Run {
	return c.app.shrinkFailure(ctx, run, o, c.console)
}

func (a *app) printCampaignStart(o *campaignOptions, log *campaign.ResultLog) {
	where := map[string]string{autoRuntime: "in containers and the simulator", runtime.Sim: "in the simulator", runtime.Docker: "in containers"}
	a.sayf("Campaign %s, %s, into %s.", where[o.runtime], o.describeSeeds(), a.out)
	done := log.Done(runtime.Sim) + log.Done(runtime.Docker)
	if done > 0 {
		a.sayf("Resuming after %s and %v.", plural.Of(done, "run"), log.Elapsed().Round(time.Second))
	}
}

// refuseFinished keeps an old result from passing for a new one.
// It still writes the pages, since a stop may have come before them.
func refuseFinished(dir string, c *results.Campaign) error {
	if err := campaign.WritePages(dir, c); err != nil {
		return blameEnvironment(err)
	}
	shard := &c.Shards[0]
	advice := "start a new one in another folder, without --resume"
	if shard.Seeds == 0 {
		advice = "raise --time-budget to go on with it, or " + advice
	}
	return fmt.Errorf("nothing was run: the campaign that began at %s has already finished, with the verdict %s (%s); %s",
		shard.Began.Format("2006-01-02 15:04 MST"), c.Verdict, filepath.Join(dir, folder.IndexFile), advice)
}

// reportCampaign sets the app's verdict, prints the results even if the disk is full, and writes the pages.
func (a *app) reportCampaign(dir string, c *results.Campaign) error {
	a.verdict = finding.Worse(a.verdict, c.Verdict)
	a.sayf("\n%s", tabulateScenarios(campaign.SweepRows(c), widthOf(a.prose())))
	for _, g := range c.Groups {
		a.printCampaignGroup(dir, g)
	}
	a.printKnown(c.Known)
	a.sayf("")
	for _, sentence := range slices.Concat(reports.Searches(c), reports.Caveats(c), c.Notes, c.Gaps) {
		a.sayf("%s", sentence)
	}
	a.sayf("%s", reports.Headline(c))
	err := campaign.WritePages(dir, c)
	if err == nil {
		a.sayf("Report: %s", filepath.Join(dir, folder.IndexFile))
	}
	if a.json {
		err = errors.Join(err, printJSON(a.stdout, c))
	}
	return err
}

func (a *app) printCampaignGroup(dir string, g *results.Group) {
	e := &g.Example
	a.sayf("\n%s\n  %s", reports.GroupTitle(g), e.Summary)
	symptoms := reports.Symptoms(g)
	if symptoms != "" {
		a.sayf("  These runs were reported as %s.", symptoms)
	}
	if e.Dir != "" {
		a.sayf("  Report: %s", filepath.Join(dir, e.Dir, folder.ReportFile))
	}
	if e.Shrunk != "" {
		a.sayf("  Shrunk to %s: %s", e.Size, filepath.Join(dir, e.Shrunk, folder.PlanFile))
	}
	if e.Command != "" {
		a.printRepeat(e.Build, e.Command)
	}
	a.printKnownLine(e.KnownLine)
}
