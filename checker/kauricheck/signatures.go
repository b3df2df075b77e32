package kauricheck

import (
	"fmt"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/sig"
)

// signatures verifies against each member's true key, whatever key it registered.
type signatures struct {
	cluster
	id   message.Cluster
	keys *sig.Keyring
	// verdicts spares real runs a second pairing. It is nil for the model, which is cheaper than a look-up.
	verdicts map[string]bool
}

func newSignatures(rec *record.Record) signatures {
	s := signatures{
		cluster: clusterOf(rec.Plan), id: message.ClusterOf(rec.Plan),
		keys: sig.NewDirectory(rec.Plan, rec.Crypto).Keyring(0),
	}
	if rec.Crypto == plan.RealCrypto {
		s.verdicts = map[string]bool{}
	}
	return s
}

func (s *signatures) verify(a message.Aggregate, tag sig.Tag, signed []byte) bool {
	if s.verdicts == nil {
		return s.keys.VerifyAggregate(a.Signers, tag, signed, a.Signature)
	}
	claim := fmt.Sprintf("%s %x %x %x", tag, signed, a.Signers, a.Signature)
	verdict, known := s.verdicts[claim]
	if !known {
		verdict = s.keys.VerifyAggregate(a.Signers, tag, signed, a.Signature)
		s.verdicts[claim] = verdict
	}
	return verdict
}

func (s *signatures) validVotes(votes message.QC) bool {
	return s.verify(votes.Aggregate, message.VoteTag, s.id.BlockBytes(votes.Block))
}

func (s *signatures) validQC(qc message.QC) bool {
	if qc.Block == (message.Ref{}) {
		return qc.Signers.Len() == 0 && len(qc.Signature) == 0
	}
	return qc.Signers.Len() >= s.quorum && s.validVotes(qc)
}

func (s *signatures) validTimeouts(view uint64, timeouts message.Aggregate) bool {
	return s.verify(timeouts, message.TimeoutTag, s.id.ViewBytes(view))
}

// validTC takes the absence of a TC as valid.
func (s *signatures) validTC(tc message.TC) bool {
	return tc.View == 0 || (tc.Signers.Len() >= s.quorum && s.validTimeouts(tc.View, tc.Aggregate))
}

func (s *signatures) signedByLeader(b *message.Block) bool {
	if b.View == 0 {
		return false
	}
	signature := message.Aggregate{Signers: plan.SetOf(s.leader(b.View)), Signature: b.Signature}
	return s.verify(signature, message.ProposalTag, s.id.BlockBytes(b.Ref))
}

func (s *signatures) signedByClients(batch command.Batch) bool {
	for c, err := range batch.All() {
		if err != nil || !c.Client.IsClient() || !s.keys.Verify(c.Client, command.Tag, c.Signed, c.Signature) {
			return false
		}
	}
	return true
}
