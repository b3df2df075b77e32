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
	verifier message.Signer
	// verdicts spares real runs a second pairing. It is nil for the model, which is cheaper than a look-up.
	verdicts map[claim]bool
	// lastTC is the latest valid TC, which most messages of the next view repeat.
	lastTC message.TC
}

type claim struct {
	said      message.Statement
	aggregate string
}

func newSignatures(rec *record.Record) signatures {
	s := signatures{
		cluster:  clusterOf(rec.Plan),
		verifier: message.Signer{Cluster: message.ClusterOf(rec.Plan), Keys: sig.NewDirectory(rec.Plan, rec.Crypto).Keyring(0)},
	}
	if rec.Crypto == plan.RealCrypto {
		s.verdicts = map[claim]bool{}
	}
	return s
}

func (s *signatures) verify(a message.Aggregate, said message.Statement) bool {
	if s.verdicts == nil {
		return s.verifier.Verify(a, said)
	}
	c := claim{said: said, aggregate: fmt.Sprintf("%x %x", a.Signers, a.Signature)}
	verdict, known := s.verdicts[c]
	if !known {
		verdict = s.verifier.Verify(a, said)
		s.verdicts[c] = verdict
	}
	return verdict
}

func (s *signatures) validVotes(votes message.QC) bool {
	return s.verify(votes.Aggregate, message.Voted(votes.Block))
}

// validTC takes the absence of a TC as valid.
func (s *signatures) validTC(tc *message.TC) bool {
	if tc.View == 0 || (tc.View == s.lastTC.View && tc.Equal(s.lastTC.Aggregate)) {
		return true
	}
	valid := tc.Signers.Len() >= s.quorum && s.verify(tc.Aggregate, message.TimedOut(tc.View))
	if valid {
		s.lastTC = *tc
	}
	return valid
}

func (s *signatures) signedByLeader(b *message.Block) bool {
	return b.View > 0 && s.verify(message.Single(s.leader(b.View), b.Signature), message.Proposed(b.Ref))
}

func (s *signatures) signedByClients(batch command.Batch) bool {
	for c, err := range batch.All() {
		if err != nil || !c.Client.IsClient() || !s.verifier.Keys.Verify(c.Client, command.Tag, c.Signed, c.Signature) {
			return false
		}
	}
	return true
}
