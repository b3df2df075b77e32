package builtin_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/faultline/faultline/checker/scpcheck"
	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/internal/testbed"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// BenchmarkSCPSeed plans, simulates and judges one seed after another.
func BenchmarkSCPSeed(b *testing.B) {
	for _, c := range []struct {
		name, scenario string
		change         func(*scenario.Scenario)
	}{
		{"long", "scp", lasting(300 * time.Second)},
		{"real-crypto", "scp", func(s *scenario.Scenario) { s.Crypto = plan.RealCrypto }},
		{"stellar", "scp-stellar", func(*scenario.Scenario) {}},
		{"standard", "scp", func(*scenario.Scenario) {}},
		{"swarm", "scp-swarm", func(*scenario.Scenario) {}},
	} {
		b.Run(c.name, func(b *testing.B) {
			s := testbed.Load(c.scenario)
			c.change(s)
			for seed := uint64(1); b.Loop(); seed++ {
				testbed.Run(testbed.Plan(s, seed))
			}
		})
	}
}

// BenchmarkSCPCheckers gives what they cost for each delivered message.
func BenchmarkSCPCheckers(b *testing.B) {
	for _, nodes := range []int{7, 100} {
		p := planOf("scp", 1, func(s *scenario.Scenario) {
			lasting(2 * time.Second)(s)
			s.Nodes = &nodes
			s.Faults = nil
		})
		rec := testbed.Simulate(p)
		delivered := 0
		for i := range rec.Trace {
			if rec.Trace[i].Kind == record.Receive {
				delivered++
			}
		}
		b.Run(strconv.Itoa(nodes), func(b *testing.B) {
			for b.Loop() {
				sharing := rec.Sharing()
				for _, c := range scpcheck.Checkers() {
					c.Run(sharing)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*delivered), "ns/message")
		})
	}
}
