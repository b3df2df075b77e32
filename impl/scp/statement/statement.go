// Package statement defines what SCP nodes say to each other: the types, their
// encoding, the bytes that are signed, and how they print. It holds no rule of
// the protocol, so checkers can use it without sharing a bug with the node.
//
// It is no part of the Go API.
package statement

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/sig"
	"github.com/faultline/faultline/internal/wire"
)

// Tag is the tag of a statement's signature.
const Tag sig.Tag = "scp statement"

// Statement is one node's word on one slot.
type Statement struct {
	Sender plan.ID
	Slot   uint64
	Quorum QuorumSet
	Body
}

// Sign returns the statement as a bundle of one. The keys need not be the sender's.
func (s Statement) Sign(keys *sig.Keyring) Bundle {
	const usualQuorum, usualBody = 32, 256
	quorum := s.Quorum.Append(make([]byte, 0, usualQuorum))
	return Envelope{Sender: s.Sender, Slot: s.Slot, Quorum: quorum, Body: s.Append(make([]byte, 0, usualBody))}.Sign(keys)
}

func (s Statement) String() string { return fmt.Sprintf("%v slot %d %v", s.Sender, s.Slot, s.Body) }

// Envelope is a signed statement whose quorum set and body are still encoded,
// so that a receiver can recognise the ones it has already decoded.
type Envelope struct {
	Sender       plan.ID
	Slot         uint64
	Quorum, Body []byte
	// Signature covers Signed, under Tag. Signed holds the four fields above.
	Signed, Signature []byte
	// Raw is the whole encoding.
	Raw Bundle
}

// Sign encodes and signs the first four fields.
func (e Envelope) Sign(keys *sig.Keyring) Bundle { return new(Outbox).Sign(&e, keys) }

// Detach moves the envelope to memory of its own, so that it does not keep its message alive.
func (e *Envelope) Detach() {
	own := slices.Clone(e.Raw)
	own.Next(e)
}

// Kind returns the kind of the body.
func (e *Envelope) Kind() Kind { return Kind(e.Body[0]) }

// Open decodes the statement. It does not check the signature.
func (e *Envelope) Open() (Statement, error) {
	quorum, quorumErr := DecodeQuorumSet(e.Quorum)
	body, bodyErr := DecodeBody(e.Body)
	return Statement{Sender: e.Sender, Slot: e.Slot, Quorum: quorum, Body: body}, errors.Join(quorumErr, bodyErr)
}

// Bundle is encoded envelopes, end to end.
type Bundle []byte

// Next moves the first envelope into e. It returns false, and leaves the bundle
// as it is, at the end and at bytes that are no envelope.
func (b *Bundle) Next(e *Envelope) bool {
	all := *b
	if len(all) == 0 {
		return false
	}
	r := wire.NewReader(all)
	e.Sender = readID(&r)
	e.Slot = r.Uint()
	e.Quorum = r.Bytes()
	e.Body = r.Bytes()
	e.Signed = all[:len(all)-len(r.Rest())]
	e.Signature = r.Bytes()
	if r.Failed() || len(e.Body) == 0 || e.Kind() > Externalize {
		return false
	}
	end := len(all) - len(r.Rest())
	e.Raw = all[:end:end]
	*b = all[end:]
	return true
}

// All yields the envelopes, as far as they can be read.
func (b Bundle) All() iter.Seq[Envelope] {
	return func(yield func(Envelope) bool) {
		var e Envelope
		for rest := b; rest.Next(&e); {
			if !yield(e) {
				return
			}
		}
	}
}
