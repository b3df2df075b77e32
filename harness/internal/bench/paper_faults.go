package bench

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/faultline/faultline/internal/figure"
)

var secondsAxis = figure.Axis{Label: "s after the fault"}

// plotSeconds adds the transactions certified in each step of so many seconds, at its end.
func (s *evaluation) plotSeconds(c *comparison, name string, setup Setup, seconds int) Result {
	r := s.measure(setup)
	step := time.Duration(seconds) * time.Second
	for end := -(secondsBeforeCrash - 1) * time.Second / step * step; end <= setup.Duration; end += step {
		c.simulated(name, end.Seconds(), setup.rate(len(r.certified.during(end-step, end)), step))
	}
	return r
}

// longestStall returns the longest wait for a QC that ended.
func (r Result) longestStall() (longest time.Duration) {
	for i := 1; i < len(r.certified); i++ {
		longest = max(longest, r.certified[i].at-r.certified[i-1].at)
	}
	return longest
}

var faultColumns = []string{"Run", "Faulty nodes", "Committed tx/s", "View changes", "Longest stall"}

func faultRow(name string, faulty int, r Result) []string {
	return []string{
		name, strconv.Itoa(faulty), whole(r.CommittedTPS),
		strconv.FormatUint(r.ViewChanges, 10), fmt.Sprintf("%.1f s", r.longestStall().Seconds()),
	}
}

func (s *evaluation) crashes() figure.Section {
	section := figure.Section{
		Title: "Leader crashes",
		Lead:  fmt.Sprintf("The leaders of the next views crash at time 0. %d nodes; %v.", usualNodes, global),
		Table: figure.Table{Head: faultColumns},
		Notes: []string{"A stall is the sum of the view timers that run out. Ours start at 2 s, or 2.5 latencies if that is more, and double with each " +
			"failed view, as the prototype's code does from 2 s. Kauri's published stall after three crashes is shorter than two such timers, so that " +
			"run must have had a shorter one. Our leader fills the pipeline at once, where the published curves climb for several seconds."},
	}
	for _, crashes := range slices.Sorted(maps.Keys(publishedCrashes)) {
		c := compare(fmt.Sprint("Crashed leaders: ", crashes), secondsAxis, throughputAxis)
		for _, curve := range publishedCrashes[crashes] {
			setup := curve.on(global, usualNodes)
			setup.Crashes = crashes
			setup.Duration = 35 * time.Second
			section.Table.Rows = append(section.Table.Rows, faultRow(curve.name, crashes, s.plotSeconds(c, curve.name, setup, 1)))
			for i, published := range curve.values {
				c.published(curve.name, float64(i+1-secondsBeforeCrash), published)
			}
		}
		section.Charts = append(section.Charts, c.Chart)
	}
	const bins = 9
	c := compare("All nine trees' leaders: back to a star", secondsAxis, throughputAxis)
	setup := pipelined.on(global, usualNodes)
	setup.Crashes = bins
	setup.Duration = 160 * time.Second
	section.Table.Rows = append(section.Table.Rows, faultRow(pipelined.name, bins, s.plotSeconds(c, pipelined.name, setup, 3)))
	section.Charts = append(section.Charts, c.Chart)
	return section
}

func (s *evaluation) byzantine() figure.Section {
	section := figure.Section{
		Title: "Byzantine internal nodes",
		Lead: fmt.Sprintf("The paper injects no Byzantine fault. Here some of the root's ten children fall silent, withhold their subtrees' votes "+
			"(half of those also withhold blocks), or garble some votes. %d nodes; %v.", usualNodes, global),
		Table: figure.Table{Head: faultColumns},
		Notes: []string{"Seven honest subtrees still make a quorum, so up to three attackers cannot end the view. They can slow it, because the replicas " +
			"below them time out and fetch blocks over the uplinks that the tree needs. Four can stop it, which costs one view change: the next tree " +
			"takes its internal nodes from another bin, and the attackers become leaves. A silent leaf still makes its parent wait out the deadline, " +
			"which lengthens the round once a quorum needs that parent. An attacker who spreads over all bins forces the star shown above."},
	}
	mean := compare(fmt.Sprintf("Committed throughput over %v", faultyDuration), figure.Axis{Label: "Byzantine nodes"}, throughputAxis)
	course := compare("Four attackers", secondsAxis, throughputAxis)
	for _, attack := range Attacks() {
		setup := pipelined.on(global, usualNodes)
		setup.Attack = attack
		setup.Duration = faultyDuration
		for _, setup.Byzantine = range []int{0, 1, 2, 3, 4, 6, 8, 10} {
			r := s.measure(setup)
			mean.simulated(string(attack), float64(setup.Byzantine), r.CommittedTPS)
			section.Table.Rows = append(section.Table.Rows, faultRow(string(attack), setup.Byzantine, r))
		}
		setup.Byzantine = 4
		s.plotSeconds(course, string(attack), setup, 1)
	}
	section.Charts = []figure.Chart{mean.Chart, course.Chart}
	return section
}
