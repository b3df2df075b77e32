package kauricheck

import (
	"bytes"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/sig"
)

// signatures verifies against each member's true key, whatever key it registered.
type signatures struct {
	cluster
	verifier message.Signer
	// lastTC is the latest valid TC, which most messages of the next view repeat.
	lastTC message.TC
	// voters holds each member's own signer, where signatures are real.
	voters []message.Signer
}

func newSignatures(rec *record.Record) signatures {
	keys := sig.NewDirectory(rec.Plan, rec.Crypto)
	signing := message.ClusterOf(rec.Plan)
	signer := func(id plan.ID) message.Signer {
		return message.Signer{Cluster: signing, Self: id, Keys: keys.Keyring(id)}
	}
	s := signatures{cluster: clusterOf(rec.Plan), verifier: signer(0)}
	if rec.Crypto == plan.RealCrypto {
		for id := range plan.ID(s.members) {
			s.voters = append(s.voters, signer(id))
		}
	}
	return s
}

func (s *signatures) validVotes(votes message.QC) bool {
	return s.isGenuineVote(votes) || s.verifier.Verify(votes.Aggregate, message.Voted(votes.Block))
}

// isGenuineVote reports whether the votes are a single one, and exactly what its signer's key gives. Signatures
// are deterministic, and making a real one costs far less than verifying it. That matters for the
// votes that are lost or come after the quorum, which no replica has verified.
func (s *signatures) isGenuineVote(votes message.QC) bool {
	if votes.Signers.Len() != 1 {
		return false
	}
	for id := range votes.Signers.All() {
		if int(id) < len(s.voters) {
			return bytes.Equal(votes.Signature, s.voters[id].Vote(votes.Block).Signature)
		}
	}
	return false
}

// validTC takes the absence of a TC as valid.
func (s *signatures) validTC(tc *message.TC) bool {
	if tc.View == 0 || (tc.View == s.lastTC.View && tc.Equal(s.lastTC.Aggregate)) {
		return true
	}
	valid := tc.Signers.Len() >= s.quorum && s.verifier.Verify(tc.Aggregate, message.TimedOut(tc.View))
	if valid {
		s.lastTC = *tc
	}
	return valid
}

func (s *signatures) signedByLeader(b *message.Block) bool {
	return b.View > 0 && s.verifier.Verify(message.Single(s.leader(b.View), b.Signature), message.Proposed(b.Ref))
}

func (s *signatures) signedByClients(batch command.Batch) bool {
	for c, err := range batch.All() {
		if err != nil || !c.Client.IsClient() || !s.verifier.Keys.Verify(c.Client, command.Tag, c.Signed, c.Signature) {
			return false
		}
	}
	return true
}
