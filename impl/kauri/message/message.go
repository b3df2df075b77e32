// Package message defines what Kauri replicas say to each other: the encodings,
// the hashes, the signed bytes and the text forms. It judges nothing, so that
// checkers and attacks can use it without sharing a replica's logic.
//
// It is no part of the Go API.
package message

import (
	"fmt"

	"github.com/faultline/faultline/internal/wire"
)

// Message is a Proposal, Votes, Timeout, NewView, Update, Fetch or Blocks.
type Message interface {
	Encode() []byte
	String() string
}

// Kind is the first byte of a message.
type Kind byte

// The kinds of message. No message is of the kind Malformed.
const (
	Malformed Kind = iota
	ProposalKind
	VotesKind
	TimeoutKind
	NewViewKind
	UpdateKind
	FetchKind
	BlocksKind
)

func begin(kind Kind, size int) []byte { return append(make([]byte, 0, size), byte(kind)) }

// Proposal carries a block down the tree. An honest leader sends only blocks
// that it has voted for, so its proposal also shows its vote.
type Proposal struct {
	Block *Block
	// TC proves the block's view for as long as its justify QC does not.
	TC TC
}

// Encode implements Message.
func (p Proposal) Encode() []byte {
	return p.TC.append(append(begin(ProposalKind, len(p.Block.Raw)+8+p.TC.size()), p.Block.Raw...))
}

func (p Proposal) String() string { return "propose " + p.Block.String() + p.TC.suffix() }

// Votes carries a collection up the tree: one vote, or the sum of a subtree's.
type Votes QC

// Encode implements Message.
func (v Votes) Encode() []byte { return QC(v).append(begin(VotesKind, 40+v.size())) }

func (v Votes) String() string { return fmt.Sprintf("votes %v %v", v.Block, v.Aggregate) }

// Timeout tells every replica that the sender votes no more in View.
type Timeout struct {
	View uint64
	// Share is the sender's part of a TC.
	Share []byte
	Certificates
}

// Encode implements Message.
func (t Timeout) Encode() []byte {
	return t.Append(wire.AppendBytes(wire.AppendUint(begin(TimeoutKind, 6+len(t.Share)+t.Size()), t.View), t.Share))
}

func (t Timeout) String() string { return fmt.Sprintf("timeout v%d %v", t.View, t.Certificates) }

// NewView tells the leader of View that the sender has entered it.
type NewView struct {
	View uint64
	Certificates
}

// Encode implements Message.
func (n NewView) Encode() []byte {
	return n.Append(wire.AppendUint(begin(NewViewKind, 4+n.Size()), n.View))
}

func (n NewView) String() string { return fmt.Sprintf("new-view v%d %v", n.View, n.Certificates) }

// Update answers the timeout of a replica that is behind.
type Update struct{ Certificates }

// Encode implements Message.
func (u Update) Encode() []byte { return u.Append(begin(UpdateKind, 1+u.Size())) }

func (u Update) String() string { return fmt.Sprintf("update %v", u.Certificates) }

// PointConflict is how a replica tells the checkers that it has halted, on
// finding certificates that commit a block which conflicts with its log.
const PointConflict = "conflict"
