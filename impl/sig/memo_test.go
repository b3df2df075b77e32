package sig_test

import (
	"bytes"
	"strconv"
	"testing"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/sig"
)

func TestALargeSumThatHeldVouchesForNoOther(t *testing.T) {
	p := &plan.Plan{}
	signers := plan.FirstN(70)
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

func TestARealSignatureThatHeldVouchesForNoOther(t *testing.T) {
	directory := sig.NewDirectory(&plan.Plan{Nodes: []plan.Node{{Name: "n1"}, {Name: "n2"}}}, plan.RealCrypto)
	keys := directory.Keyring(0)
	registration := directory.Registrations()[0]
	plain := keys.Sign(tag, message)
	share := keys.Share(tag, message)
	if !keys.Verify(0, tag, message, plain) || !keys.VerifyAggregate(plan.SetOf(0), tag, message, share) || !keys.Possessed(0, registration) {
		t.Fatal("a genuine signature fails")
	}
	for what, holds := range map[string]bool{
		"another signer":             keys.Verify(1, tag, message, plain),
		"another tag":                keys.Verify(0, "other", message, plain),
		"another message":            keys.Verify(0, tag, message[1:], plain),
		"a share as a signature":     keys.Verify(0, tag, message, share),
		"a signature as a share":     keys.VerifyAggregate(plan.SetOf(0), tag, message, plain),
		"the proof of another":       keys.Possessed(1, registration),
		"the proof with another key": keys.Possessed(0, sig.Registration{Key: directory.Registrations()[1].Key, Proof: registration.Proof}),
	} {
		if holds {
			t.Errorf("it holds for %s", what)
		}
	}
}

func TestALongMessageThatHeldVouchesForNoOther(t *testing.T) {
	keys := sig.NewDirectory(&plan.Plan{Nodes: []plan.Node{{Name: "n1"}}}, plan.RealCrypto).Keyring(0)
	for _, size := range []int{1, 200, 5000} {
		signed := make([]byte, size)
		changed := make([]byte, size)
		changed[size-1] = 1
		signature := keys.Sign(tag, signed)
		if !keys.Verify(0, tag, signed, signature) || !keys.Verify(0, tag, changed, keys.Sign(tag, changed)) {
			t.Errorf("a genuine signature of %d bytes fails", size)
		}
		if keys.Verify(0, tag, changed, signature) {
			t.Errorf("a signature of %d bytes holds with the last one changed", size)
		}
	}
}

func TestSignaturesThatShareASlotStayApart(t *testing.T) {
	// Among so many, some fall into the same slot of a memo.
	const count = 1000
	keys := sig.NewDirectory(&plan.Plan{Nodes: []plan.Node{{Name: "n1"}}}, plan.RealCrypto).Keyring(0)
	unremembered := sig.Ed25519{}.Key("n1")
	for i := range count {
		signed := []byte(strconv.Itoa(i))
		signature := keys.Sign(tag, signed)
		if !bytes.Equal(signature, unremembered.Sign(tag, signed)) || !keys.Verify(0, tag, signed, signature) || keys.Verify(0, "other", signed, signature) {
			t.Fatalf("signature %d was taken for another", i)
		}
	}
}
