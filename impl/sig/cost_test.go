package sig_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/faultline/faultline/impl/sig"
	"github.com/faultline/faultline/internal/cputime"
)

// BenchmarkCosts gives the figures of the cost model in harness/internal/bench. BLS
// remembers recent points, so the operations go round more inputs than it remembers.
func BenchmarkCosts(b *testing.B) {
	const tag = "vote"
	multi := sig.BLS{}
	single := sig.Ed25519{}
	plainKey := single.Key("n1")
	key := multi.Key("n1")
	var messages, shares [1 << 11][]byte
	for i := range messages {
		messages[i] = fmt.Appendf(nil, "%48d", i)
		shares[i] = key.Sign(tag, messages[i])
	}
	plain := plainKey.Sign(tag, messages[0])
	keys := []sig.PublicKey{key.Public()}
	sum := shares[0]
	for len(keys) < 401 {
		next := multi.Key(strconv.Itoa(len(keys)))
		keys = append(keys, next.Public())
		sum, _ = multi.Add(sum, next.Sign(tag, messages[0]))
	}
	if !multi.VerifyAggregate(keys, tag, messages[0], sum) {
		b.Fatal("the sum does not verify")
	}
	measure := func(name string, operation func(i int)) {
		b.Run(name, func(b *testing.B) {
			start := cputime.Used()
			for i := 0; b.Loop(); i++ {
				operation(i % len(messages))
			}
			b.ReportMetric(float64((cputime.Used()-start).Microseconds())/float64(b.N), "cpu-µs/op")
		})
	}
	measure("ed25519-sign", func(i int) { plainKey.Sign(tag, messages[i]) })
	measure("ed25519-verify", func(int) { single.Verify(plainKey.Public(), tag, messages[0], plain) })
	measure("bls-sign", func(i int) { key.Sign(tag, messages[i]) })
	measure("bls-add", func(i int) { multi.Add(sum, shares[i]) })
	measure("bls-verify-1", func(i int) { multi.VerifyAggregate(keys[:1], tag, messages[i], shares[i]) })
	// Each key costs the same whether or not the sum holds.
	measure("bls-verify-401", func(i int) { multi.VerifyAggregate(keys, tag, messages[i], shares[i]) })
}
