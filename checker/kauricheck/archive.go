package kauricheck

import (
	"github.com/zeebo/xxh3"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/kauri/message"
)

// archive holds what a record's messages have shown so far. It decodes and
// verifies a message once, however many replicas it reaches.
type archive struct {
	signatures
	readings map[xxh3.Uint128]*reading
	blocks   map[place]*block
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
	parent  *block
	// signed says that some copy bore its leader's signature, and certified that a valid QC names it.
	signed, certified bool
	// justified says that its justify QC is valid.
	justified bool
	// sound says that it and all its ancestors are known to be well formed.
	sound bool

	// voters are the honest replicas that have sent their vote for it.
	voters plan.Set
	// gathered are the signers whose votes have reached its leader.
	gathered plan.Set
	// committers are the replicas that hold the certificates which commit it.
	committers plan.Set
}

// reading is one distinct message.
type reading struct {
	// Message is nil if the bytes are malformed.
	message.Message
	// qcs are the valid QCs that it carries, the genesis QC aside.
	qcs []message.QC
	// verified says that the signature of a Proposal or Votes holds, or the QC of a
	// Timeout, NewView or Update.
	verified bool
}

func newArchive(rec *record.Record) *archive {
	// A guess from the length of the trace saves growing the maps.
	a := &archive{
		signatures: newSignatures(rec),
		readings:   make(map[xxh3.Uint128]*reading, len(rec.Trace)/16),
		blocks:     make(map[place]*block, len(rec.Decisions)/rec.Plan.Members()),
	}
	a.blocks[place{}] = &block{content: &message.Block{}, signed: true, certified: true, justified: true, sound: true}
	return a
}

// betweenReplicas reports whether the event sends or receives a protocol message.
func betweenReplicas(e *record.Event) bool {
	return (e.Kind == record.Send || e.Kind == record.Receive) && !e.Actor.IsClient() && !e.Peer.IsClient()
}

func (a *archive) read(data []byte) *reading {
	key := xxh3.Hash128(data)
	if r := a.readings[key]; r != nil {
		return r
	}
	r := new(reading)
	a.readings[key] = r
	r.Message, _ = message.Decode(data) // A malformed message shows nothing.
	switch m := r.Message.(type) {
	case message.Proposal:
		r.verified = a.file(m.Block, r)
	case message.Blocks:
		for _, b := range m {
			a.file(b, r)
		}
	case message.Votes:
		r.verified = a.validVotes(message.QC(m))
	case message.Timeout:
		r.verified = a.certify(m.HighQC, r)
	case message.NewView:
		r.verified = a.certify(m.HighQC, r)
	case message.Update:
		r.verified = a.certify(m.HighQC, r)
	}
	return r
}

// file keeps a block, and reports whether this copy bears its leader's signature.
func (a *archive) file(content *message.Block, in *reading) bool {
	b, signed := a.named(content.Ref), a.signedByLeader(content)
	if b.content == nil {
		b.content, b.parent = content, a.at(place{height: max(content.Height, 1) - 1, hash: content.Parent})
	}
	b.signed, b.justified = b.signed || signed, a.certify(content.Justify, in)
	return signed
}

func (a *archive) certify(qc message.QC, in *reading) bool {
	valid := a.validQC(qc)
	if valid && qc.Block != (message.Ref{}) {
		a.named(qc.Block).certified = true
		in.qcs = append(in.qcs, qc)
	}
	return valid
}

func (a *archive) named(ref message.Ref) *block {
	return a.at(place{height: ref.Height, hash: ref.Hash})
}

func (a *archive) at(p place) *block {
	b := a.blocks[p]
	if b == nil {
		b = &block{place: p}
		a.blocks[p] = b
	}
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

// lockOf returns J(J(b)), on which a vote for b locks, or genesis if that is unknown.
func (a *archive) lockOf(b *block) message.Ref {
	if justified := a.named(b.content.Justify.Block); justified.content != nil {
		return justified.content.Justify.Block
	}
	return message.Ref{}
}

// breaksLock is the negation of rule V3. A replica may have raised its lock with a
// vote that never left it, so any certified ancestor that outranks the lock will do.
func (b *block) breaksLock(lock message.Ref) bool {
	for a := b.parent; a != nil && a.content != nil; a = a.parent {
		switch ref := a.content.Ref; {
		case ref == lock || (a.certified && ref.Above(lock.Rank)):
			return false
		case !ref.Above(lock.Rank):
			return true
		}
	}
	return false
}
