package kauricheck

import (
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
}

func newSignatures(rec *record.Record) signatures {
	return signatures{
		cluster:  clusterOf(rec.Plan),
		verifier: message.Signer{Cluster: message.ClusterOf(rec.Plan), Keys: sig.NewDirectory(rec.Plan, rec.Crypto).Keyring(0)},
	}
}

func (s *signatures) validVotes(votes message.QC) bool {
	return s.verifier.Verify(votes.Aggregate, message.Voted(votes.Block))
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
