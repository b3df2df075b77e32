package bench

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/faultline/faultline/internal/figure"
)

func (s *evaluation) throughput() figure.Section {
	section := figure.Section{
		Title: "Throughput",
		Lead: "Kauri has two levels and the stretch that the model chooses. HotStuff is the same code as a star with a stretch of 1;" +
			" HotStuff-list has certificates of separate signatures, and stands beside the published HotStuff-secp.",
		Table: figure.Table{Head: []string{"Setting", "Nodes", "Stretch", "Published", "Certified", "Difference", "Committed"}},
	}
	addRow := func(c *comparison, label string, x int, sys system, setup Setup, published float64) {
		r := s.measure(setup)
		c.both(sys.name, x, r.CertifiedTPS, published)
		section.Table.Rows = append(section.Table.Rows, []string{
			label + ": " + sys.name, strconv.Itoa(setup.Nodes), strconv.Itoa(r.Stretch),
			whole(published), whole(r.CertifiedTPS), difference(r.CertifiedTPS, published), whole(r.CommittedTPS),
		})
	}
	for _, l := range []links{global, regional, national} {
		c := compare(l.String(), figure.Axis{Label: "nodes", Log: true}, logThroughputAxis)
		for _, curve := range publishedThroughput[l] {
			for i, nodes := range publishedSizes {
				addRow(c, l.name, nodes, curve.system, curve.on(l, nodes), curve.values[i])
			}
		}
		section.Charts = append(section.Charts, c.Chart)
	}
	c := compare(fmt.Sprintf("%d nodes, %v", usualNodes, regional.bandwidth), figure.Axis{Label: "ms a round trip"}, logThroughputAxis)
	for _, curve := range publishedByRoundTrip {
		for i, ms := range publishedRoundTripsMS {
			setup := curve.on(regional, usualNodes)
			setup.RTT = time.Duration(ms) * time.Millisecond
			addRow(c, fmt.Sprintf("%v, %v", setup.RTT, setup.Bandwidth), ms, curve.system, setup, curve.values[i])
		}
	}
	section.Charts = append(section.Charts, c.Chart)
	section.Notes = []string{
		s.headline(),
		"On global and regional links Kauri fills the root's uplink, so the simulation sits at bandwidth ÷ (fanout × block). " +
			"The published figures lie a little lower. The simulator leaves out packet headers, which take about 4% of a link.",
		"Our stars are slower than the published ones when they are large. Transfers share the uplink fairly, so all copies of a block " +
			"arrive together and the round trip comes on top; the published round of HotStuff-BLS at 400 nodes is no longer than its sending " +
			"time alone, as when copies leave one by one and a quorum answers meanwhile. Our leader also adds up a quorum's BLS votes only once it has them all.",
		"The tree with a stretch of 1 differs, because its throughput is one block a round and the prototype's rounds take longer than " +
			"its links explain: see Latency. The national rows with BLS differ because they measure the processor. The published Kauri levels " +
			"off near 36,000 tx/s on every fast link, which is 28 ms a block; our signatures take less than a third of that at 100 nodes, " +
			"and hashing, copying and twenty nodes to a machine cost nothing here.",
	}
	return section
}

func (s *evaluation) headline() string {
	last := len(publishedSizes) - 1
	nodes := publishedSizes[last]
	curves := publishedThroughput[global]
	var gains []string
	for _, star := range curves {
		if star.height == 1 {
			gains = append(gains, fmt.Sprintf("%.1f times as much as %s (published: %.1f)",
				s.measure(pipelined.on(global, nodes)).CertifiedTPS/s.measure(star.on(global, nodes)).CertifiedTPS,
				star.name, curves[0].values[last]/star.values[last]))
		}
	}
	return fmt.Sprintf("With %d nodes on global links Kauri certifies %s.", nodes, strings.Join(gains, ", and "))
}

func (s *evaluation) stretch() figure.Section {
	section := figure.Section{
		Title: "Stretch",
		Lead:  fmt.Sprintf("Throughput grows with the number of blocks in flight until the root's uplink is full. %d nodes; %v.", usualNodes, global),
		Table: figure.Table{Head: []string{"Block", "Auto stretch", "Its tx/s", "Share of the best", "Published best"}},
		Notes: []string{"The slope is one block a round, and our rounds are shorter than the prototype's. The published points at a stretch of 1 " +
			"with large blocks lie below the line through their own neighbours, so the prototype loses more there than a round explains. " +
			"Its 50 kbit blocks level off early, at about 31 ms a block, which is close to its limit on fast links."},
	}
	rate := compare("Throughput by block size", figure.Axis{Label: "blocks in flight"}, throughputAxis)
	delay := compare("Latency: a longer stretch only queues", rate.X, latencyAxis)
	for _, sweep := range publishedStretches {
		name := fmt.Sprint(sweep.blockKbit, " kbit")
		setup := pipelined.on(global, usualNodes)
		setup.BlockBytes = kbit(sweep.blockKbit)
		auto := s.measure(setup)
		var best, publishedBest float64
		for setup.Stretch = 1; setup.Stretch <= max(len(sweep.throughput), auto.Stretch+3); setup.Stretch++ {
			r := s.measure(setup)
			x := float64(setup.Stretch)
			rate.simulated(name, x, r.CertifiedTPS)
			delay.simulated(name, x, r.CertifyLatencyMS)
			best = max(best, r.CertifiedTPS)
		}
		for i, published := range sweep.throughput {
			rate.published(name, float64(i+1), published)
			publishedBest = max(publishedBest, published)
		}
		section.Table.Rows = append(section.Table.Rows, []string{
			name, strconv.Itoa(auto.Stretch), whole(auto.CertifiedTPS), fmt.Sprintf("%.1f%%", 100*auto.CertifiedTPS/best), whole(publishedBest),
		})
	}
	section.Charts = []figure.Chart{rate.Chart, delay.Chart}
	return section
}
