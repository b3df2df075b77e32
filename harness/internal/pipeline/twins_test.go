package pipeline

import (
	"testing"

	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/internal/sim"
	"github.com/faultline/faultline/harness/internal/testbed"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/impl/sig"
)

// BenchmarkTwins is what a worker does for each scenario of "faultline twins --protocol kauri".
func BenchmarkTwins(b *testing.B) {
	for crypto, certificates := range map[plan.Crypto]plan.Setting{plan.ModelCrypto: sig.BLSCertificates, plan.RealCrypto: sig.ListCertificates} {
		b.Run(string(crypto), func(b *testing.B) {
			s := &scenario.Scenario{
				Name: "kauri-twins", Protocol: "kauri", Nodes: new(4), Twins: &scenario.Twins{Twins: 1, Partitions: 2, Rounds: 7},
				Crypto: crypto, Settings: plan.Settings{sig.CertificatesKey: certificates},
			}
			config := Config{Sources: []Source{FromScenario(s.Name, s, nil)}, Runtime: runtime.Sim, Out: b.TempDir(), SkipSavingPasses: true}
			runner := NewRunner(testbed.Harness, config, sim.New(testbed.Harness.Program))
			b.ReportAllocs()
			for seed := uint64(1); b.Loop(); seed++ {
				testbed.Must(runner.Do(b.Context(), Job{Seed: seed}))
			}
		})
	}
}
