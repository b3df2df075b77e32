package kauricheck

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
)

// messageSummary is what the duties need of a message.
type messageSummary struct {
	kind message.Kind
	peer plan.ID
	// honest says that the peer is.
	honest bool
	// rank is that of a proposal or of votes, or just the view of a Timeout or NewView. For a Fetch or Blocks it holds the lowest height.
	rank message.Rank
	// block is the one proposed, voted for or asked for, or the last of a range.
	block *block
	// qc is the justify QC of a proposal, or the sender's highest.
	qc      message.Ref
	tcView  uint64
	signers int
	// verified is as in messageFacts.
	verified bool
	// gap says that a range changes branch, as one does that ends in a block which the sender's log has left.
	gap bool
}

// provenView is the view that the message's certificates open.
func (m *messageSummary) provenView() uint64 { return max(m.qc.View, m.tcView+1) }

func (m *messageSummary) show(qc *message.QC, tc *message.TC) {
	m.qc = qc.Block
	m.tcView = tc.View
}

// summarize fills in an empty summary.
func (r *replica) summarize(s *messageSummary, m *messageFacts, peer plan.ID) {
	s.kind = m.Kind
	s.peer = peer
	s.honest = r.honest.Has(peer)
	s.verified = m.verified
	switch m.Kind {
	case message.ProposalKind:
		b := m.Proposal.Block
		s.rank = b.Rank
		s.block = r.named(b.Ref)
		s.show(&b.Justify, &m.Proposal.TC)
	case message.VotesKind:
		s.rank = m.Votes.Block.Rank
		s.block = r.named(m.Votes.Block)
		s.signers = m.Votes.Signers.Len()
	case message.TimeoutKind:
		s.rank.View = m.Timeout.View
		s.show(&m.Timeout.HighQC, &m.Timeout.TC)
	case message.NewViewKind:
		s.rank.View = m.NewView.View
		s.show(&m.NewView.HighQC, &m.NewView.TC)
	case message.UpdateKind:
		s.show(&m.Update.HighQC, &m.Update.TC)
	case message.FetchKind:
		s.rank.Height = m.Fetch.From
		s.block = r.at(place{height: m.Fetch.Height, hash: m.Fetch.Hash})
	case message.BlocksKind:
		if len(m.Blocks) > 0 {
			s.rank.Height = m.Blocks[0].Height
			s.block = r.named(m.Blocks[len(m.Blocks)-1].Ref)
		}
		for i := 1; i < len(m.Blocks); i++ {
			s.gap = s.gap || m.Blocks[i].Parent != m.Blocks[i-1].Hash
		}
	}
}
