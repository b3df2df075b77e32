package message

import (
	"crypto/sha256"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/sig"
	"github.com/faultline/faultline/internal/wire"
)

// The tags of replicas' signatures, all of which are made with Keyring.Share.
const (
	ProposalTag sig.Tag = "proposal"
	VoteTag     sig.Tag = "vote"
	TimeoutTag  sig.Tag = "timeout"
)

// Cluster starts all signed bytes, so that a signature counts in one cluster only.
type Cluster [8]byte

// ClusterOf names the cluster of a plan's members.
func ClusterOf(p *plan.Plan) Cluster {
	var names []byte
	for _, member := range p.Nodes[:p.Members()] {
		names = wire.AppendBytes(names, []byte(member.Name))
	}
	hash := sha256.Sum256(names)
	return Cluster(hash[:len(Cluster{})])
}

// BlockBytes returns what a proposal of the block, and a vote for it, signs.
func (c Cluster) BlockBytes(block Ref) []byte {
	return block.Append(append(make([]byte, 0, 48), c[:]...))
}

// ViewBytes returns what a timeout of the view signs.
func (c Cluster) ViewBytes(view uint64) []byte {
	return wire.AppendUint(append(make([]byte, 0, 16), c[:]...), view)
}

// Signer signs whatever it is given, as the member Self whose keys it holds.
type Signer struct {
	Cluster Cluster
	Self    plan.ID
	Keys    *sig.Keyring
}

// Propose returns a leader's signature on the block.
func (s Signer) Propose(block Ref) []byte {
	return s.Keys.Share(ProposalTag, s.Cluster.BlockBytes(block))
}

// Vote returns a collection of one vote.
func (s Signer) Vote(block Ref) Votes {
	share := s.Keys.Share(VoteTag, s.Cluster.BlockBytes(block))
	return Votes{Block: block, Aggregate: Aggregate{Signers: plan.SetOf(s.Self), Signature: share}}
}

// TimeOut returns the Share of a Timeout.
func (s Signer) TimeOut(view uint64) []byte {
	return s.Keys.Share(TimeoutTag, s.Cluster.ViewBytes(view))
}
