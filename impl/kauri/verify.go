package kauri

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/sig"
)

// admit returns the members whose keys count. Without a proof of possession a
// member could pick a key that cancels the others' and forge their joint signature.
//
// A proof names its member, so a copied one fails before it can make the owner's
// key a repeat. Members who repeat a key therefore share its secret.
func admit(keys *sig.Keyring) plan.Set {
	var admitted plan.Set
	taken := map[sig.PublicKey]bool{}
	for i, registration := range keys.Registrations() {
		id := plan.ID(i)
		if keys.Possessed(id, registration) && !taken[registration.Key] {
			taken[registration.Key] = true
			admitted.Add(id)
		}
	}
	return admitted
}

// usualKnownQCs is all that a verifier remembers at the default stretch.
const usualKnownQCs = 16

// verifier checks replicas' signatures.
type verifier struct {
	config   *Config
	signer   *message.Signer
	admitted plan.Set
	// known holds the latest valid QCs, since a pairing is dear and a QC arrives many times.
	known []message.QC
	// highest is the greatest height of any, so that a new QC costs no search.
	highest uint64
}

func (v *verifier) signed(a message.Aggregate, statement message.Statement) bool {
	return a.Signers.Within(v.admitted) && v.signer.Verify(a, statement)
}

func (v *verifier) signedByLeader(b *message.Block) bool {
	// View 0 is the genesis block's, and has no leader.
	return b.View > 0 && v.signed(message.Single(v.config.Shape(b.View).Leader, b.Signature), message.Proposed(b.Ref))
}

func (v *verifier) validQC(qc message.QC) bool {
	if qc.Equal(message.QC{}) {
		return true
	}
	for i := len(v.known) - 1; i >= 0 && qc.Block.Height <= v.highest; i-- {
		if v.known[i].Block.Height == qc.Block.Height && v.known[i].Equal(qc) {
			return true
		}
	}
	if qc.Signers.Len() < v.config.Quorum {
		return false
	}
	if !v.signed(qc.Aggregate, message.Voted(qc.Block)) {
		return false
	}
	v.remember(qc)
	return true
}

func (v *verifier) remember(qc message.QC) {
	keep := v.config.Window
	if len(v.known) == 2*keep {
		v.known = slices.Delete(v.known, 0, keep)
	}
	v.known = append(v.known, qc)
	v.highest = max(v.highest, qc.Block.Height)
}

func (v *verifier) validTC(tc message.TC) bool {
	return tc.Signers.Len() >= v.config.Quorum && v.signed(tc.Aggregate, message.TimedOut(tc.View))
}
