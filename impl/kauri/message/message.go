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

// The first byte of each kind of message.
const (
	proposalKind byte = iota + 1
	votesKind
	timeoutKind
	newViewKind
	updateKind
	fetchKind
	blocksKind
)

func begin(kind byte, size int) []byte { return append(make([]byte, 0, size), kind) }

// Decode reads a message, which shares memory with data. It checks no signature.
func Decode(data []byte) (Message, error) {
	r := wire.NewReader(data)
	var m Message
	switch r.Byte() {
	case proposalKind:
		m = Proposal{Block: readBlock(&r), TC: readTC(&r)}
	case votesKind:
		m = Votes(readQC(&r))
	case timeoutKind:
		m = Timeout{View: r.UintUpTo(MaxNumber), Share: readSignature(&r), Certificates: ReadCertificates(&r)}
	case newViewKind:
		m = NewView{View: r.UintUpTo(MaxNumber), Certificates: ReadCertificates(&r)}
	case updateKind:
		m = Update{Certificates: ReadCertificates(&r)}
	case fetchKind:
		m = Fetch{From: r.UintUpTo(MaxNumber), Height: r.UintUpTo(MaxNumber), Hash: r.Hash()}
	case blocksKind:
		m = readBlocks(&r)
	default:
		r.Fail()
	}
	if err := r.Finish(); err != nil {
		return nil, err
	}
	return m, nil
}

// Describe renders any bytes in one line.
func Describe(data []byte) string {
	m, err := Decode(data)
	if err != nil {
		return fmt.Sprintf("malformed (%d bytes)", len(data))
	}
	return m.String()
}

// RankOf returns the rank of a proposal or of votes without decoding the rest.
func RankOf(data []byte) (Rank, bool) {
	r := wire.NewReader(data)
	kind, rank := r.Byte(), readRank(&r)
	return rank, !r.Failed() && (kind == proposalKind || kind == votesKind)
}

// TimeoutView returns the view of a Timeout without decoding the rest.
func TimeoutView(data []byte) (uint64, bool) {
	if len(data) == 0 || data[0] != timeoutKind {
		return 0, false
	}
	r := wire.NewReader(data[1:])
	view := r.UintUpTo(MaxNumber)
	return view, !r.Failed()
}

// Proposal carries a block down the tree. An honest leader sends only blocks
// that it has voted for, so its proposal also shows its vote.
type Proposal struct {
	Block *Block
	// TC proves the block's view for as long as its justify QC does not.
	TC TC
}

// Encode implements Message.
func (p Proposal) Encode() []byte {
	return p.TC.append(append(begin(proposalKind, len(p.Block.Raw)+4), p.Block.Raw...))
}

func (p Proposal) String() string { return "propose " + p.Block.String() + p.TC.suffix() }

// Votes carries a collection up the tree: one vote, or the sum of a subtree's.
type Votes QC

// Encode implements Message.
func (v Votes) Encode() []byte { return QC(v).append(begin(votesKind, 48+len(v.Signature))) }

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
	return t.Append(wire.AppendBytes(wire.AppendUint(begin(timeoutKind, 96), t.View), t.Share))
}

func (t Timeout) String() string { return fmt.Sprintf("timeout v%d %v", t.View, t.Certificates) }

// NewView tells the leader of View that the sender has entered it.
type NewView struct {
	View uint64
	Certificates
}

// Encode implements Message.
func (n NewView) Encode() []byte { return n.Append(wire.AppendUint(begin(newViewKind, 96), n.View)) }

func (n NewView) String() string { return fmt.Sprintf("new-view v%d %v", n.View, n.Certificates) }

// Update answers the timeout of a replica that is behind.
type Update struct{ Certificates }

// Encode implements Message.
func (u Update) Encode() []byte { return u.Append(begin(updateKind, 96)) }

func (u Update) String() string { return fmt.Sprintf("update %v", u.Certificates) }

// PointConflict is how a replica tells the checkers that it has halted, on
// finding certificates that commit a block which conflicts with its log.
const PointConflict = "conflict"
