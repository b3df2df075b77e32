package kauricheck

import (
	"testing"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/sig"
)

func TestARealSignatureCountsOnlyForItsOwnSignerAndBlock(t *testing.T) {
	for _, certificates := range []plan.Setting{sig.BLSCertificates, sig.ListCertificates} {
		p := starOfFour()
		p.Settings[sig.CertificatesKey] = certificates
		s := newSignatures(&record.Record{Plan: p, Header: record.Header{Crypto: plan.RealCrypto}})
		voter := message.Signer{Cluster: message.ClusterOf(p), Self: 1, Keys: sig.NewDirectory(p, plan.RealCrypto).Keyring(1)}
		block := message.Ref{Rank: message.Rank{View: 1, Height: 1}, Hash: record.Hash{1}}
		rival := message.Ref{Rank: block.Rank, Hash: record.Hash{2}}
		vote := voter.Vote(block).Signature
		holds := func(block message.Ref, signature []byte, signers ...plan.ID) bool {
			return s.validVotes(message.QC{Block: block, Aggregate: message.Aggregate{Signers: plan.SetOf(signers...), Signature: signature}})
		}
		if !holds(block, vote, 1) {
			t.Errorf("%s: a genuine vote fails", certificates)
		}
		for what, held := range map[string]bool{
			"another block":   holds(rival, vote, 1),
			"another signer":  holds(block, vote, 2),
			"a second signer": holds(block, vote, 1, 2),
			"a stranger":      holds(block, vote, 4),
			"no signer":       holds(block, vote),
			"no signature":    holds(block, nil, 1),
			"a timeout":       holds(block, voter.TimeOut(1), 1),
		} {
			if held {
				t.Errorf("%s: the vote holds with %s", certificates, what)
			}
		}
		second := message.Block{Ref: message.Ref{Rank: message.Rank{View: 2, Height: 1}}}
		third := message.Block{Ref: message.Ref{Rank: message.Rank{View: 3, Height: 1}}}
		if !s.signedByLeader(second.Seal(voter.Propose)) || s.signedByLeader(third.Seal(voter.Propose)) {
			t.Errorf("%s: n2's proposals must hold in its own view and in no other", certificates)
		}
	}
}

// A saved run's signatures must keep their meaning, so only its plan can make a proposal a vote.
func TestAProposalIsAVoteOnlyIfThePlanSaysSo(t *testing.T) {
	block := message.Ref{Rank: message.Rank{View: 1, Height: 1}}
	for _, certificates := range []plan.Setting{sig.BLSCertificates, sig.ListCertificates} {
		for _, proposals := range []plan.Setting{"", message.ShareProposals, message.PlainProposals, message.VoteProposals} {
			p := starOfFour()
			p.Settings[sig.CertificatesKey] = certificates
			p.Settings[message.ProposalsKey] = proposals
			s := newSignatures(&record.Record{Plan: p, Header: record.Header{Crypto: plan.RealCrypto}})
			isVote := s.validVotes(message.QC{Block: block, Aggregate: message.Single(0, s.signers[0].Propose(block))})
			if isVote != (proposals == message.VoteProposals) {
				t.Errorf("with certificates %q and proposals %q, a proposal holds as a vote: %v", certificates, proposals, isVote)
			}
		}
	}
}
