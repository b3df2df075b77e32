package reports

import (
	"fmt"
	"slices"
	"time"

	"github.com/faultline/faultline/internal/figure"
	"github.com/faultline/faultline/internal/plural"
	"github.com/faultline/faultline/internal/results"
)

// Searches says, for each scenario and shard, how far the guided search came.
func Searches(c *results.Campaign) (sentences []string) {
	for _, s := range c.Searches {
		if len(s.Curve) > 0 {
			sentences = append(sentences, DescribeSearch(searchName(c, s), s.Curve[len(s.Curve)-1].States, s.Discarded))
		}
	}
	return sentences
}

// DescribeSearch gives the count of states that a guided search knows, and of the branches that it discarded.
func DescribeSearch(name string, states, discarded int) string {
	sentence := fmt.Sprintf("%s: the guided search has reached %s.", name, plural.Of(states, "state"))
	if discarded > 0 {
		sentence += fmt.Sprintf(" It discarded %d %s that broke no rule, but in which a fault had no effect or no work was done.", discarded, plural.Word(discarded, "branch", "branches"))
	}
	return sentence
}

func searchName(c *results.Campaign, s results.Search) string {
	name := clip(s.Scenario, maxName)
	if slices.ContainsFunc(c.Shards, func(shard results.Shard) bool { return shard.Of > 1 }) {
		name += fmt.Sprint(", shard ", s.Shard)
	}
	return name
}

// searchCharts has a chart for each scenario, with a line for each shard.
func searchCharts(c *results.Campaign) (charts []lineChart) {
	var scenarios []string
	longest := time.Duration(0)
	for _, s := range c.Searches {
		scenarios = append(scenarios, s.Scenario)
		for _, point := range s.Curve {
			longest = max(longest, point.Elapsed)
		}
	}
	unit := time.Second
	label := "seconds"
	if longest > 10*time.Minute {
		unit = time.Minute
		label = "minutes"
	}
	slices.Sort(scenarios)
	for _, scenario := range slices.Compact(scenarios) {
		chart := figure.Chart{Title: clip(scenario, maxName), X: figure.Axis{Label: label}, Y: figure.Axis{Label: "states"}}
		for _, s := range c.Searches {
			if s.Scenario != scenario {
				continue
			}
			series := figure.Series{Name: chart.Title}
			for _, point := range s.Curve {
				series.Points = append(series.Points, figure.Point{X: float64(point.Elapsed) / float64(unit), Y: float64(point.States)})
			}
			chart.Series = append(chart.Series, series)
		}
		charts = append(charts, newLineChart(chart, []string{chart.Title}))
	}
	return charts
}
