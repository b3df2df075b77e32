package reports

import (
	"fmt"
	"io"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/internal/plural"
	"github.com/faultline/faultline/internal/results"
)

// verdictColumns are the columns of a table of counts.
var verdictColumns = []finding.Verdict{finding.Pass, finding.Violation, finding.Inconclusive, finding.Error}

// campaignPage is what the page and the Markdown both show.
type campaignPage struct {
	*results.Campaign
	Headline     string
	Caveats      []string
	Columns      []finding.Verdict
	Tables       []countTable
	RareStates   []rareStates
	Failures     []groupView
	KnownViews   []knownView
	ShardViews   []shardView
	SearchTexts  []string
	SearchCharts []lineChart
}

type countTable struct {
	By   string
	Rows []countRow
}

type countRow struct {
	Name string
	Runs int
	// Counts follows verdictColumns.
	Counts []int
}

// rareStates is the rare states of one protocol, by whether any run reached them.
type rareStates struct {
	Protocol string
	Reached  []countRow
	Never    []string
}

type groupView struct {
	*results.Group
	Title, Summary, Shows, Link, ShrunkLink string
}

type shardView struct {
	results.Shard
	Time, Rate, State string
}

// WriteCampaign writes a campaign's page, which must lie in the campaign's folder for its links to work.
func WriteCampaign(w io.Writer, c *results.Campaign) error {
	return render(w, "campaign", newCampaignPage(c))
}

func newCampaignPage(c *results.Campaign) *campaignPage {
	page := &campaignPage{Campaign: c, Headline: Headline(c), Caveats: Caveats(c), Columns: verdictColumns, KnownViews: newKnownViews(c.Known)}
	page.SearchTexts = Searches(c)
	page.SearchCharts = searchCharts(c)
	page.Tables = []countTable{
		newCountTable("protocol", countsBy(c, func(r *results.Row) string { return r.Protocol })),
		newCountTable("runtime", countsBy(c, func(r *results.Row) string { return r.Runtime })),
		newCountTable("workload", c.Workloads),
		newCountTable("scenario", countsBy(c, func(r *results.Row) string { return r.Title() + ", " + r.Runtime })),
		newCountTable("fault that took effect", c.Faults),
	}
	for _, protocol := range slices.Sorted(maps.Keys(c.Reached)) {
		page.RareStates = append(page.RareStates, newRareStates(protocol, c.Reached[protocol]))
	}
	for _, g := range c.Groups {
		page.Failures = append(page.Failures, groupView{
			Group: g, Title: GroupTitle(g), Summary: clip(g.Example.Summary, maxSentence), Shows: Symptoms(g),
			Link: reportLink(g.Example.Dir), ShrunkLink: reportLink(g.Example.Shrunk),
		})
	}
	for _, s := range c.Shards {
		view := shardView{Shard: s, Time: s.Elapsed.Round(time.Second).String(), Rate: fmt.Sprintf("%.1f", rate(s)), State: "finished"}
		if !s.Finished {
			view.State = "unfinished"
		}
		page.ShardViews = append(page.ShardViews, view)
	}
	return page
}

func countsBy(c *results.Campaign, name func(*results.Row) string) map[string]results.Counts {
	sums := map[string]results.Counts{}
	for _, row := range c.Rows {
		key := name(row)
		if sums[key] == nil {
			sums[key] = results.Counts{}
		}
		for verdict, n := range row.Counts {
			sums[key][verdict] += n
		}
	}
	return sums
}

func newCountTable(by string, counts map[string]results.Counts) countTable {
	table := countTable{By: by}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		row := countRow{Name: clip(name, maxLine), Runs: counts[name].Runs()}
		for _, verdict := range verdictColumns {
			row.Counts = append(row.Counts, counts[name][verdict])
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func newRareStates(protocol string, runs map[string]int) rareStates {
	r := rareStates{Protocol: protocol}
	for _, point := range slices.Sorted(maps.Keys(runs)) {
		if runs[point] > 0 {
			r.Reached = append(r.Reached, countRow{Name: point, Runs: runs[point]})
		} else {
			r.Never = append(r.Never, point)
		}
	}
	return r
}

func reportLink(dir string) string {
	if dir == "" {
		return ""
	}
	return "./" + (&url.URL{Path: filepath.ToSlash(dir)}).EscapedPath() + "/report.html"
}

func rate(s results.Shard) float64 {
	return float64(s.Runs) / max(s.Elapsed, time.Millisecond).Seconds()
}

// Headline sums a campaign up in a sentence.
func Headline(c *results.Campaign) string {
	parts := []string{plural.Of(c.Runs, "run")}
	var total float64
	for _, s := range c.Shards {
		total += rate(s)
	}
	// Only the shards of one campaign run at the same time.
	if total > 0 && !slices.ContainsFunc(c.Shards, func(s results.Shard) bool { return s.Selection != c.Shards[0].Selection }) {
		parts[0] += fmt.Sprintf(" at %.1f seeds a second", total)
	}
	groups := 0
	marks := map[results.Mark]int{}
	for _, g := range c.Groups {
		if g.Verdict == finding.Violation && g.Runs > 0 {
			groups++
			marks[g.Mark]++
		}
	}
	fresh := fmt.Sprintf("%d new", marks[results.New])
	if marks[results.NewSymptom] > 0 {
		fresh += fmt.Sprintf(", %d with a new symptom", marks[results.NewSymptom])
	}
	switch {
	case groups == 0:
		parts = append(parts, "no violation")
	case c.Baseline == "":
		parts = append(parts, "violations in "+plural.Of(groups, "group"))
	default:
		parts = append(parts, fmt.Sprintf("violations in %s (%s)", plural.Of(groups, "group"), fresh))
	}
	matched := 0
	for _, e := range c.Known {
		matched += min(e.Runs, 1)
	}
	if matched > 0 {
		parts[len(parts)-1] += " besides " + plural.Of(matched, "known bug")
	}
	return fmt.Sprintf("The verdict is %s: %s.", c.Verdict, strings.Join(parts, ", "))
}

// Symptoms lists the ways in which a group's runs failed, the new ones and then the commonest first, where that adds to its title.
func Symptoms(g *results.Group) string {
	if g.Symptoms[g.Cause] == g.Runs {
		return ""
	}
	symptoms := slices.Sorted(maps.Keys(g.Symptoms))
	slices.SortStableFunc(symptoms, func(a, b string) int { return g.Symptoms[b] - g.Symptoms[a] })
	var fresh, old []string
	for _, symptom := range symptoms {
		if g.IsNew(symptom) {
			fresh = append(fresh, fmt.Sprintf("%s (%s, new)", clip(symptom, maxLine), count(g.Symptoms[symptom])))
		} else {
			old = append(old, fmt.Sprintf("%s (%s)", clip(symptom, maxLine), count(g.Symptoms[symptom])))
		}
	}
	return joinFirst(append(fresh, old...))
}

// GroupTitle names a group, and says how often it was seen.
func GroupTitle(g *results.Group) string {
	seen := fmt.Sprintf("%s in %s", g.Verdict, plural.Of(g.Runs, "run"))
	if g.Runs == 0 {
		seen = fmt.Sprintf("%s in %s of the baseline", g.Verdict, plural.Of(g.Before, "run"))
	}
	if g.Mark != "" {
		seen += ", " + string(g.Mark)
	}
	title := fmt.Sprintf("%s (%s)", clip(g.Cause, maxLine), seen)
	if g.Protocol == "" { // A folder that has lost its result names none.
		return title
	}
	return clip(g.Protocol, maxName) + ", " + title
}
