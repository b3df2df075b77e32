package bench

import (
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri"
)

// The published figures in this file are the plot data of Kauri's authors, rounded:
// the folder experiments/ of github.com/Raycoms/Kauri-Public at 2630589. Throughput
// is in certified transactions a second. No run reads them.

// links are the network of one of the paper's settings.
type links struct {
	name      string
	rtt       time.Duration
	bandwidth plan.Bandwidth
}

var (
	global   = links{"Global", 200 * time.Millisecond, 25e6}
	regional = links{"Regional", 100 * time.Millisecond, 100e6}
	national = links{"National", 10 * time.Millisecond, 1e9}
)

// system is one of those that the paper compares.
type system struct {
	name            string
	height, stretch int
	certificates    Certificates
}

var (
	pipelined   = system{"Kauri", 2, kauri.Auto, Aggregate}
	taller      = system{"Kauri, height 3", 3, kauri.Auto, Aggregate}
	unpipelined = system{"Tree, stretch 1", 2, 1, Aggregate}
	starBLS     = system{"HotStuff-BLS", 1, 1, Aggregate}
	starList    = system{"HotStuff-list", 1, 1, List}
)

// The paper's usual cluster and block.
const usualNodes, usualBlockKbit = 100, 250

func (s system) on(l links, nodes int) Setup {
	return Setup{
		Nodes: nodes, Fanout: kauri.FanoutFor(nodes, s.height), Stretch: s.stretch, Certificates: s.certificates,
		RTT: l.rtt, Bandwidth: l.bandwidth, BlockBytes: kbit(usualBlockKbit),
	}
}

func kbit(size int) (bytes int) { return size * 1000 / 8 }

// curve holds a system's published values, one for each of the study's steps.
type curve struct {
	system
	values []float64
}

var (
	publishedSizes      = []int{100, 200, 400}
	publishedThroughput = map[links][]curve{
		global: {
			{pipelined, []float64{8979, 6415, 4584}}, {unpipelined, []float64{1041, 980, 923}},
			{starBLS, []float64{867, 456, 252.7}}, {starList, []float64{727, 363, 162.7}},
		},
		regional: {
			{pipelined, []float64{35381, 25722, 18092}}, {unpipelined, []float64{2062, 2025, 1932}},
			{starBLS, []float64{2765, 1712, 1007}}, {starList, []float64{2537, 1383, 676}},
		},
		national: {
			{pipelined, []float64{35208, 32731, 27795}}, {unpipelined, []float64{11603, 10863, 9473}},
			{starBLS, []float64{8544, 5469, 2829}}, {starList, []float64{21493, 11836, 4850}},
		},
	}
)

// publishedStretches has the global links, and stretches from 1 up.
var publishedStretches = []struct {
	blockKbit  int
	throughput []float64
}{
	{250, []float64{965, 2839, 4311, 5441, 6624, 8101, 8464, 8411}},
	{200, []float64{786, 2388, 3684, 4766, 5837, 6671, 7811, 8411, 8331}},
	{100, []float64{713, 1402, 2124, 2857, 3532, 4245, 4918, 5506, 6217, 6729, 7379, 8170, 8346, 8257}},
	{50, []float64{376, 749, 1111, 1491, 1881, 2259, 2596, 3028, 3407, 3728, 4101, 4438, 4880, 5112, 5357, 5791, 6041, 6251, 6429, 6419}},
}

// These have the regional bandwidth.
var (
	publishedRoundTripsMS = []int{50, 100, 200, 400}
	publishedByRoundTrip  = []curve{
		{pipelined, []float64{36319, 35941, 35835, 35081}}, {starList, []float64{2922, 2537, 2021, 1418}},
	}
)

// These have the regional round trip.
var (
	publishedMbits       = []int{25, 50, 100, 1000}
	publishedByBandwidth = []struct {
		system
		latencyMS, throughput []float64
	}{
		{pipelined, []float64{563, 484, 407, 335}, []float64{9060, 18189, 35381, 35781}},
		{starList, []float64{1253, 674, 381, 137}, []float64{790, 1454, 2537, 6567}},
		{starBLS, []float64{1081, 581, 355, 205}, []float64{916, 1700, 2765, 4813}},
		{taller, []float64{602, 501}, []float64{17896, 35173}},
	}
)

// secondsBeforeCrash is where the curves of publishedCrashes start. They have the
// global links, and a value for each second.
const secondsBeforeCrash = 2

var publishedCrashes = map[int][]curve{
	1: {
		{pipelined, []float64{
			8800, 8400, 2400, 2400, 4200, 5600, 6000, 7000, 7600, 8400, 8800,
			8800, 8600, 8800, 8800, 8400, 8600, 9000, 8400, 8800, 8800, 8400,
		}},
		{starList, []float64{600, 1000, 600, 0, 0, 200, 600, 600, 600, 400, 800, 1200, 800, 400, 800, 800, 600, 800, 800, 1000, 200, 1000}},
	},
	3: {
		{pipelined, []float64{
			9000, 8200, 1400, 0, 0, 2800, 5000, 5000, 6200, 6600, 7800,
			8200, 8800, 9000, 9000, 8600, 9000, 8600, 8800, 9000, 8600, 9000,
		}},
		{starList, []float64{800, 1000, 200, 200, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 600, 800, 600, 800, 600, 1000}},
	},
}
