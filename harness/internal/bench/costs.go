package bench

import (
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri"
	"github.com/faultline/faultline/impl/kauri/message"
)

// Certificates says how votes are joined, which sets their size and their cost.
type Certificates string

const (
	// Aggregate is one sum of BLS signatures.
	Aggregate Certificates = "bls"
	// List holds each signer's own signature, as the original HotStuff's certificates do.
	List Certificates = "list"
)

// costs are the times of BenchmarkCosts in impl/sig, rounded: circl's BLS12-381
// and Ed25519 on one core of an AMD EPYC. Add and BLS's PerSigner are about twice those times.
func (c Certificates) costs() plan.CPUCosts {
	const us = plan.Duration(time.Microsecond)
	if c == List {
		return plan.CPUCosts{Share: 20 * us, PerSigner: 50 * us}
	}
	return plan.CPUCosts{Share: 300 * us, Add: 260 * us, VerifyAggregate: 1800 * us, PerSigner: 5 * us}
}

func (c Certificates) size() kauri.SignatureSize {
	if c == List {
		return kauri.SignatureSize{PerSigner: 64}
	}
	return kauri.AggregateSize()
}

// wireSize returns what a message would take with full blocks and real signatures.
func (s Setup) wireSize(data []byte) int {
	size := len(data)
	signature := func(signers int, model []byte) {
		if signers > 0 {
			size += s.Certificates.size().Of(signers) - len(model)
		}
	}
	joint := func(a message.Aggregate) { signature(a.Signers.Len(), a.Signature) }
	certificates := func(c message.Certificates) {
		joint(c.HighQC.Aggregate)
		joint(c.TC.Aggregate)
	}
	block := func(b *message.Block) {
		size += s.BlockBytes
		signature(1, b.Signature)
		joint(b.Justify.Aggregate)
	}
	decoded, _ := message.Decode(data) // A malformed message stands for itself.
	switch m := decoded.(type) {
	case message.Proposal:
		block(m.Block)
		joint(m.TC.Aggregate)
	case message.Blocks:
		for _, b := range m {
			block(b)
		}
	case message.Votes:
		joint(m.Aggregate)
	case message.Timeout:
		signature(1, m.Share)
		certificates(m.Certificates)
	case message.NewView:
		certificates(m.Certificates)
	case message.Update:
		certificates(m.Certificates)
	}
	return size
}
