package kauri

import (
	"slices"
	"testing"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/sig"
	"github.com/faultline/faultline/internal/nodetest"
)

func TestAListedQCHoldsNoSurplusUnlessAPartIsBad(t *testing.T) {
	p := nodetest.Plan(7)
	p.Settings = plan.Settings{sig.CertificatesKey: sig.ListCertificates}
	config, err := Configure(p)
	if err != nil {
		t.Fatal(err)
	}
	keys := sig.NewDirectory(p, plan.ModelCrypto)
	signer := func(id plan.ID) *message.Signer {
		return &message.Signer{Cluster: config.Cluster, Self: id, Keys: keys.Keyring(id)}
	}
	v := &verifier{config: config, signer: signer(0), admitted: plan.FirstN(7)}
	block := message.Ref{Rank: message.Rank{View: 1, Height: 1}}
	const nobody = 7
	for liar, want := range map[plan.ID][]plan.ID{nobody: {0, 3, 4, 5, 6}, 1: {0, 3, 4, 5, 6}, 3: {0, 1, 2, 4, 5, 6}} {
		c := collection{statement: message.Voted(block)}
		for _, subtree := range [][]plan.ID{{0}, {1, 2}, {3}, {4, 5, 6}} {
			var votes collection
			for _, id := range subtree {
				votes.put(part{Aggregate: signer(id).Vote(block).Aggregate, from: id})
			}
			sum, _ := votes.add(v.signer.Keys)
			if subtree[0] == liar {
				sum.Signature[len(sum.Signature)-1]++
			}
			c.put(part{Aggregate: sum, from: subtree[0], trusted: subtree[0] == 0})
		}
		total, complete := c.certificate(v)
		if !complete || !slices.Equal(total.Signers.IDs(), want) || !v.signed(total, c.statement) {
			t.Errorf("with a bad part from %d, the certificate is %v (complete: %v), want a valid one of %v", liar, total, complete, want)
		}
	}
}
