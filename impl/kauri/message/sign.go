package message

import (
	"crypto/sha256"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/sig"
	"github.com/faultline/faultline/internal/wire"
)

// The tags of replicas' signatures.
const (
	proposalTag sig.Tag = "proposal"
	voteTag     sig.Tag = "vote"
	timeoutTag  sig.Tag = "timeout"
)

// Statement is what a signature says.
type Statement struct {
	Tag sig.Tag
	// About is a block or, for a timeout, only a view.
	About Ref
}

// Proposed is what the block's leader signs.
func Proposed(block Ref) Statement { return Statement{Tag: proposalTag, About: block} }

// Voted is what a vote for the block signs.
func Voted(block Ref) Statement { return Statement{Tag: voteTag, About: block} }

// TimedOut is what a timeout of the view signs.
func TimedOut(view uint64) Statement {
	return Statement{Tag: timeoutTag, About: Ref{Rank: Rank{View: view}}}
}

// The setting that says how leaders sign their blocks: as votes are signed, with a plain signature, or with their vote itself.
const (
	ProposalsKey   = "proposals"
	ShareProposals = "share"
	PlainProposals = "plain"
	VoteProposals  = "vote"
)

// Cluster says how its members sign.
type Cluster struct {
	// id starts all signed bytes, so that a signature counts in one cluster only.
	id [8]byte
	// plainProposals saves a pairing for each block. Nobody adds proposals up.
	plainProposals bool
	// proposalsAreVotes saves a signature for each block where certificates are lists: the leader's
	// entry in the QC is then the signature that the replicas have already verified on its proposal.
	proposalsAreVotes bool
}

// ClusterOf returns the cluster of a plan's members.
func ClusterOf(p *plan.Plan) Cluster {
	var names []byte
	for _, member := range p.Nodes[:p.Members()] {
		names = wire.AppendBytes(names, []byte(member.Name))
	}
	hash := sha256.Sum256(names)
	proposals := p.Settings[ProposalsKey]
	return Cluster{id: [8]byte(hash[:]), plainProposals: proposals == PlainProposals, proposalsAreVotes: proposals == VoteProposals}
}

// Signer signs whatever it is given, as the member Self whose keys it holds, and verifies anyone's signatures.
type Signer struct {
	Cluster Cluster
	Self    plan.ID
	Keys    *sig.Keyring

	scratch [64]byte
}

// encode returns the signed bytes, which are valid until its next call.
func (s *Signer) encode(said *Statement) []byte {
	b := append(s.scratch[:0], s.Cluster.id[:]...)
	if said.Tag == timeoutTag {
		return wire.AppendUint(b, said.About.View)
	}
	return said.About.Append(b)
}

func (s *Signer) isPlain(said *Statement) bool {
	return s.Cluster.plainProposals && said.Tag == proposalTag
}

// shareTag is the tag under which a share signs the statement.
func (s *Signer) shareTag(said *Statement) sig.Tag {
	if s.Cluster.proposalsAreVotes && said.Tag == proposalTag {
		return voteTag
	}
	return said.Tag
}

func (s *Signer) sign(said Statement) []byte {
	if s.isPlain(&said) {
		return s.Keys.Sign(said.Tag, s.encode(&said))
	}
	return s.Keys.Share(s.shareTag(&said), s.encode(&said))
}

// Propose returns a leader's signature on the block.
func (s *Signer) Propose(block Ref) []byte { return s.sign(Proposed(block)) }

// Vote returns a collection of one vote.
func (s *Signer) Vote(block Ref) Votes {
	return Votes{Block: block, Aggregate: Single(s.Self, s.sign(Voted(block)))}
}

// TimeOut returns the Share of a Timeout.
func (s *Signer) TimeOut(view uint64) []byte { return s.sign(TimedOut(view)) }

// Verify checks the aggregate against its signers' registered keys.
func (s *Signer) Verify(a Aggregate, said Statement) bool {
	if s.isPlain(&said) {
		signers := a.Signers.IDs()
		return len(signers) == 1 && s.Keys.Verify(signers[0], said.Tag, s.encode(&said), a.Signature)
	}
	return s.Keys.VerifyAggregate(a.Signers, s.shareTag(&said), s.encode(&said), a.Signature)
}
