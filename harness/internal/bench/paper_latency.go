package bench

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri"
	"github.com/faultline/faultline/internal/figure"
)

func (s *evaluation) atBandwidth(sys system, mbit int) Result {
	setup := sys.on(regional, usualNodes)
	setup.Bandwidth = plan.Bandwidth(mbit) * 1e6
	return s.measure(setup)
}

func (s *evaluation) latency() figure.Section {
	section := figure.Section{
		Title: "Latency",
		Lead:  fmt.Sprintf("A tree pays a round trip for each level, and a star pays for sending to everyone. %d nodes, %v a round trip.", usualNodes, regional.rtt),
		Table: figure.Table{Head: []string{"System", "Mbit/s", "Published ms", "Certified ms", "Difference", "Committed ms", "Published tx/s", "Certified tx/s"}},
	}
	delay := compare("Latency by bandwidth", figure.Axis{Label: "Mbit/s", Log: true}, latencyAxis)
	trade := compare("Throughput against latency, at those bandwidths", latencyAxis, logThroughputAxis)
	var excess []float64
	for _, curve := range publishedByBandwidth {
		for i, published := range curve.latencyMS {
			mbit := publishedMbits[i]
			r := s.atBandwidth(curve.system, mbit)
			delay.both(curve.name, mbit, r.CertifyLatencyMS, published)
			trade.simulated(curve.name, r.CertifyLatencyMS, r.CertifiedTPS)
			trade.published(curve.name, published, curve.throughput[i])
			section.Table.Rows = append(section.Table.Rows, []string{
				curve.name, strconv.Itoa(mbit), whole(published), whole(r.CertifyLatencyMS), difference(r.CertifyLatencyMS, published),
				whole(r.CommitLatencyMS), whole(curve.throughput[i]), whole(r.CertifiedTPS),
			})
			if curve.system == pipelined {
				excess = append(excess, published-r.CertifyLatencyMS)
			}
		}
	}
	section.Charts = []figure.Chart{delay.Chart, trade.Chart}
	section.Notes = []string{fmt.Sprintf("Our star with signature lists overtakes Kauri at about %d Mbit/s; the published one does between 50 and 100. "+
		"The stars agree, so the distance comes from the tree: the prototype's takes %.0f to %.0f ms longer than ours. At 1,000 Mbit/s it needs 335 ms "+
		"where the links account for 205, which points to processing at each level. Without that cost the tree stays ahead up to a higher bandwidth.",
		s.crossover(), slices.Min(excess), slices.Max(excess))}
	return section
}

// crossover bisects for the bandwidth, in Mbit/s, at which the star becomes the quicker.
func (s *evaluation) crossover() int {
	low := publishedMbits[0]
	high := publishedMbits[len(publishedMbits)-1]
	for high-low > low/20 {
		middle := int(math.Sqrt(float64(low * high)))
		if s.atBandwidth(pipelined, middle).CertifyLatencyMS < s.atBandwidth(starList, middle).CertifyLatencyMS {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

func (s *evaluation) tradeOffs() figure.Section {
	section := figure.Section{
		Title: "Block size and shape",
		Lead:  fmt.Sprintf("What throughput costs in latency, with %d nodes. The authors' data have one block size, shown as a hollow dot.", usualNodes),
		Table: figure.Table{Head: []string{"Run", "Fanout", "Height", "Stretch", "Committed tx/s", "Certified ms", "Committed ms"}},
	}
	addRow := func(c *comparison, name, label string, setup Setup) Result {
		r := s.measure(setup)
		c.simulated(name, r.CertifiedTPS, r.CertifyLatencyMS)
		section.Table.Rows = append(section.Table.Rows, []string{
			label, strconv.Itoa(r.Fanout), strconv.Itoa(r.Height), strconv.Itoa(r.Stretch),
			whole(r.CommittedTPS), whole(r.CertifyLatencyMS), whole(r.CommitLatencyMS),
		})
		return r
	}
	blocks := compare("Blocks of 32 to 1,000 kbit. "+regional.String(), logThroughputAxis, latencyAxis)
	usual := slices.Index(publishedMbits, int(regional.bandwidth/1e6))
	for _, curve := range publishedByBandwidth {
		if usual >= len(curve.latencyMS) {
			continue
		}
		blocks.published(curve.name, curve.throughput[usual], curve.latencyMS[usual])
		for _, size := range []int{32, 64, 125, 250, 500, 1000} {
			setup := curve.on(regional, usualNodes)
			setup.BlockBytes = kbit(size)
			addRow(blocks, curve.name, fmt.Sprintf("%s, %d kbit", curve.name, size), setup)
		}
	}
	shapes := compare("Fanouts of 99, 10, 5, 3 and auto. "+global.String(), throughputAxis, latencyAxis)
	setup := pipelined.on(global, usualNodes)
	paperShape := s.measure(setup)
	for _, setup.Fanout = range []int{usualNodes - 1, 10, 5, 3} {
		addRow(shapes, pipelined.name, "Global links, fixed fanout", setup)
	}
	setup.Fanout = kauri.Auto
	auto := addRow(shapes, pipelined.name, "Global links, auto fanout", setup)
	section.Charts = []figure.Chart{blocks.Chart, shapes.Chart}
	section.Notes = []string{fmt.Sprintf("On global links the model chooses a fanout of %d, which commits %.0f tx/s: %.1f times what the paper's tree is published to certify. "+
		"A commit then takes %.0f ms, against %.0f with the paper's fanout. A narrow tree also has more internal nodes, so fewer faults force it back to a star.",
		auto.Fanout, auto.CommittedTPS, auto.CommittedTPS/publishedThroughput[global][0].values[0], auto.CommitLatencyMS, paperShape.CommitLatencyMS)}
	return section
}
