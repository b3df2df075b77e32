package kauricheck

import (
	"bytes"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/kauri/message"
)

// blockIndex holds what a record's messages have shown so far.
type blockIndex struct {
	signatures
	blocks map[place]*block
	// lastFound saves most look-ups, since neighbours in a trace speak of the same block.
	lastFound    *block
	messageFacts messageFacts
}

// place is how a child names its parent.
type place struct {
	height uint64
	hash   record.Hash
}

// block is a block that some message holds or names.
type block struct {
	place
	// content is nil until a message holds the block.
	content *message.Block
	// parent and justify are the blocks that the content names.
	parent, justify *block
	// signed says that some copy bore its leader's signature, and certified that a valid QC names it.
	signed, certified bool
	// signature is the latest of its leader's that held, which needs no second verification.
	signature []byte
	// qc is the latest valid QC that names it, which needs no second verification.
	qc message.QC
	// justified says that its justify QC is valid.
	justified bool
	// sound says that it and all its ancestors are known to be well formed.
	sound bool

	// voters are the honest replicas that have sent their vote for it.
	voters plan.Set
	// shown are the replicas that it has reached.
	shown plan.Set
	// gathered are the signers whose votes have reached its leader.
	gathered plan.Set
	// committers are the replicas that hold the certificates which commit it.
	committers plan.Set
}

// messageFacts is what one message shows.
type messageFacts struct {
	message.Envelope
	// qcs are the valid QCs that it carries, the genesis QC aside.
	qcs []*message.QC
	// verified says that the signature of a Proposal holds, or the QC of a Timeout, NewView or Update.
	verified bool
}

func newBlockIndex(rec *record.Record) *blockIndex {
	genesis := &block{content: &message.Block{}, signed: true, certified: true, justified: true, sound: true}
	genesis.justify = genesis
	// A guess from the number of decisions saves growing the map.
	blocks := make(map[place]*block, len(rec.Decisions)/rec.Plan.Members())
	blocks[genesis.place] = genesis
	return &blockIndex{signatures: newSignatures(rec), blocks: blocks, lastFound: genesis}
}

// betweenReplicas reports whether the event sends or receives a protocol message.
func betweenReplicas(e *record.Event) bool {
	return (e.Kind == record.Send || e.Kind == record.Receive) && !e.Actor.IsClient() && !e.Peer.IsClient()
}

// read files what the message shows. The reading is valid until the next call.
func (a *blockIndex) read(data []byte) *messageFacts {
	r := &a.messageFacts
	r.qcs = r.qcs[:0]
	r.verified = false
	r.Decode(data)
	switch r.Kind {
	case message.ProposalKind:
		r.verified = a.addBlock(r.Proposal.Block)
	case message.BlocksKind:
		for _, b := range r.Blocks {
			a.addBlock(b)
		}
	case message.TimeoutKind:
		r.verified = a.certify(&r.Timeout.HighQC)
	case message.NewViewKind:
		r.verified = a.certify(&r.NewView.HighQC)
	case message.UpdateKind:
		r.verified = a.certify(&r.Update.HighQC)
	}
	return r
}

// addBlock keeps a block, and reports whether this copy bears its leader's signature.
func (a *blockIndex) addBlock(content *message.Block) bool {
	b := a.named(content.Ref)
	signed := b.signature != nil && bytes.Equal(content.Signature, b.signature) || a.signedByLeader(content)
	if b.content == nil {
		b.content = content
		b.parent = a.at(place{height: max(content.Height, 1) - 1, hash: content.Parent})
		b.justify = a.named(content.Justify.Block)
	}
	if signed {
		b.signed = true
		b.signature = content.Signature
	}
	b.justified = a.certify(&content.Justify)
	return signed
}

// certify reports whether the QC is valid, and if so adds it to the reading.
func (a *blockIndex) certify(qc *message.QC) bool {
	if qc.Block == (message.Ref{}) {
		return qc.Signers.Len() == 0 && len(qc.Signature) == 0
	}
	b := a.named(qc.Block)
	if !b.qc.Equal(*qc) {
		if qc.Signers.Len() < a.quorum || !a.validVotes(*qc) {
			return false
		}
		b.qc = *qc
		b.certified = true
	}
	a.messageFacts.qcs = append(a.messageFacts.qcs, qc)
	return true
}

func (a *blockIndex) named(ref message.Ref) *block {
	return a.at(place{height: ref.Height, hash: ref.Hash})
}

func (a *blockIndex) at(p place) *block {
	if a.lastFound.place == p {
		return a.lastFound
	}
	b := a.blocks[p]
	if b == nil {
		b = &block{place: p}
		a.blocks[p] = b
	}
	a.lastFound = b
	return b
}

// ancestor returns the block of b's branch at a height not above b's, or nil if
// no message has shown the way there.
func (b *block) ancestor(height uint64) *block {
	for b != nil && b.height > height {
		b = b.parent
	}
	return b
}

// lock returns J(J(b)), on which a vote for b locks, or genesis if that is unknown.
func (b *block) lock() message.Ref {
	if b.justify.content != nil {
		return b.justify.content.Justify.Block
	}
	return message.Ref{}
}

// breaksLock is the negation of rule V3. A replica may have raised its lock with a
// vote that never left it, so any certified ancestor that outranks the lock will do.
func (b *block) breaksLock(lock message.Ref) bool {
	for a := b.parent; a != nil && a.content != nil; a = a.parent {
		ref := a.content.Ref
		switch {
		case ref == lock || (a.certified && ref.Above(lock.Rank)):
			return false
		case !ref.Above(lock.Rank):
			return true
		}
	}
	return false
}
