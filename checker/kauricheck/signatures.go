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
	// signers holds each member's own, where signatures are real. Signing is deterministic and costs far
	// less than verifying, so a member's signature is first compared with what its key gives. That
	// matters for those which no replica has verified, because they were lost or came after the quorum.
	signers []message.Signer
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
			s.signers = append(s.signers, signer(id))
		}
	}
	return s
}

func (s *signatures) validVotes(votes message.QC) bool {
	return s.isGenuineVote(votes) || s.verifier.Verify(votes.Aggregate, message.Voted(votes.Block))
}

// isGenuineVote reports whether the votes are a single one, and exactly what its signer's key gives.
func (s *signatures) isGenuineVote(votes message.QC) bool {
	if votes.Signers.Len() != 1 {
		return false
	}
	for id := range votes.Signers.All() {
		if int(id) < len(s.signers) {
			return bytes.Equal(votes.Signature, s.signers[id].Vote(votes.Block).Signature)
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
	if b.View == 0 {
		return false
	}
	leader := s.leader(b.View)
	genuine := s.signers != nil && bytes.Equal(b.Signature, s.signers[leader].Propose(b.Ref))
	return genuine || s.verifier.Verify(message.Single(leader, b.Signature), message.Proposed(b.Ref))
}

func (s *signatures) signedByClients(batch command.Batch) bool {
	for c, err := range batch.All() {
		if err != nil || !c.Client.IsClient() || !s.verifier.Keys.Verify(c.Client, command.Tag, c.Signed, c.Signature) {
			return false
		}
	}
	return true
}
