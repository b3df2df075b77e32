package chain

import (
	"crypto/sha256"
	"errors"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/codec"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/sig"
	"github.com/faultline/faultline/impl/store"
)

// Block is one entry of the chain. The zero Block stands before the first.
type Block struct {
	// Parent is the ID of the block before.
	Parent record.Hash
	// Batch holds the commands to apply.
	Batch command.Batch
	// Time is a timestamp in the library's own unit, if it has one.
	Time uint64
	// Other holds what else the nodes must agree on.
	Other []byte
}

// Votes holds, by member, what Ballot.Vote returned for one block.
type Votes map[plan.ID][]byte

// certified is a block as it is saved and fetched.
type certified struct {
	Block Block
	Votes Votes
}

var (
	blocks       = codec.New[Block]()
	certificates = codec.New[certified]()
	errBadVote   = errors.New("the vote is not that member's for this block")
)

const voteTag sig.Tag = "block"

// ID is a hash of the whole block.
func (b Block) ID() record.Hash { return sha256.Sum256(blocks.Encode(b)) }

// Ballot signs and checks the votes for one block. The votes of a quorum must mean that the block is final.
type Ballot struct {
	Block
	// Height is the one that the block would get.
	Height uint64

	id   record.Hash
	keys *sig.Keyring
}

// NewBallot returns the ballot for a block of those fields that follows Last.
func (h *Host) NewBallot(batch command.Batch, time uint64, other []byte) *Ballot {
	b := Block{Parent: h.last.ID(), Batch: batch, Time: time, Other: other}
	return &Ballot{Block: b, Height: h.Height() + 1, id: b.ID(), keys: h.Keys}
}

// Vote returns this node's vote.
func (b *Ballot) Vote() []byte { return b.keys.Sign(voteTag, b.id[:]) }

// Check returns an error unless the vote is that member's.
func (b *Ballot) Check(voter plan.ID, vote []byte) error {
	if voter.IsClient() || !b.keys.Verify(voter, voteTag, b.id[:], vote) {
		return errBadVote
	}
	return nil
}

// Height is the number of blocks in the chain.
func (h *Host) Height() uint64 { return h.store.Height() }

// Last is the newest block.
func (h *Host) Last() Block { return h.last }

// Commit saves the next block, applies it and answers its clients. It checks nothing, since that is for
// the checkers. The votes are for peers that catch up, and may include some that are not valid.
func (h *Host) Commit(b Block, votes Votes) {
	h.store.Commit(store.Decided{ID: b.ID(), Parent: b.Parent, Batch: b.Batch, Proof: certificates.Encode(certified{b, votes})}, h.Out)
	h.last = b
	h.later = append(h.later, func() { call(h.handlers.Committed) })
}

func (h *Host) open() {
	h.store = store.Open(h.Env, func(proof []byte) command.Batch { return certificates.Stored(proof).Block.Batch })
	h.last = certificates.Stored(h.store.Proof(h.Height())).Block
}
