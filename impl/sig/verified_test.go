package sig_test

import (
	"testing"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/sig"
)

func TestALargeSumThatHeldVouchesForNoOther(t *testing.T) {
	p, signers := &plan.Plan{}, plan.FirstN(70)
	for id := range plan.ID(71) {
		p.Nodes = append(p.Nodes, plan.Node{Name: id.String()})
	}
	directory := sig.NewDirectory(p, plan.ModelCrypto)
	first := directory.Keyring(0)
	sum := first.Share(tag, message)
	for id := range signers.Without(plan.SetOf(0)).All() {
		sum, _ = first.Add(sum, directory.Keyring(id).Share(tag, message))
	}
	for _, keys := range []*sig.Keyring{first, directory.Keyring(1)} {
		if !keys.VerifyAggregate(signers, tag, message, sum) {
			t.Error("the sum fails")
		}
		for what, holds := range map[string]bool{
			"signers":   keys.VerifyAggregate(plan.FirstN(71), tag, message, sum),
			"tag":       keys.VerifyAggregate(signers, "other", message, sum),
			"message":   keys.VerifyAggregate(signers, tag, message[1:], sum),
			"signature": keys.VerifyAggregate(signers, tag, message, first.Share(tag, message)),
		} {
			if holds {
				t.Errorf("the sum holds with a change of %s", what)
			}
		}
	}
}
