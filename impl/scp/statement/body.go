package statement

import (
	"fmt"
	"slices"
	"strings"

	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/internal/wire"
)

// Kind is the type of a statement. The ballot kinds rise in the order of their phases.
type Kind uint8

// The kinds of statement.
const (
	Nominate Kind = iota
	Prepare
	Confirm
	Externalize
)

func (k Kind) String() string { return [...]string{"NOMINATE", "PREPARE", "CONFIRM", "EXTERNALIZE"}[k] }

// Body is what a statement says. Each kind encodes only its own fields:
//
//	Nominate     Votes, Accepted
//	Prepare      B, P, PPrime, NC, NH
//	Confirm      B, NP, NC, NH
//	Externalize  B, NH; B is the lowest ballot confirmed committed, the whitepaper's c
//
// The codec takes any content, so that a forger can write ill-formed statements.
type Body struct {
	Votes, Accepted []Value
	B, P, PPrime    Ballot
	NP, NC, NH      Counter
	Kind            Kind
}

// Append appends the encoding. Equal bodies, and no others, have equal bytes.
func (s *Body) Append(b []byte) []byte {
	b = append(b, byte(s.Kind))
	switch s.Kind {
	case Nominate:
		return appendValues(appendValues(b, s.Votes), s.Accepted)
	case Prepare:
		b = appendBallot(appendBallot(appendBallot(b, s.B, ""), s.P, s.B.Value), s.PPrime, s.B.Value)
		b = appendCounter(b, s.NC)
	case Confirm:
		b = appendCounter(appendCounter(appendBallot(b, s.B, ""), s.NP), s.NC)
	case Externalize:
		b = appendBallot(b, s.B, "")
	}
	return appendCounter(b, s.NH)
}

// DecodeBody reads what Append wrote.
func DecodeBody(b []byte) (s Body, err error) {
	err = s.Decode(b, nil)
	return s, err
}

// Decode is DecodeBody into an empty body, whose lists it uses if they have room. A value that is
// among the known ones shares their memory, which saves a copy and makes comparing them quick.
func (s *Body) Decode(b []byte, known []Value) error {
	r := wire.NewReader(b)
	s.Kind = Kind(r.UintUpTo(uint64(Externalize)))
	switch s.Kind {
	case Nominate:
		s.Votes = readValues(&r, s.Votes, known, nil)
		s.Accepted = readValues(&r, s.Accepted, known, s.Votes[:min(len(s.Votes), fewValues)])
	case Prepare:
		s.B = readBallot(&r, "", known)
		s.P = readBallot(&r, s.B.Value, known)
		s.PPrime = readBallot(&r, s.B.Value, known)
		s.NC = readCounter(&r)
		s.NH = readCounter(&r)
	case Confirm:
		s.B = readBallot(&r, "", known)
		s.NP = readCounter(&r)
		s.NC = readCounter(&r)
		s.NH = readCounter(&r)
	case Externalize:
		s.B = readBallot(&r, "", known)
		s.NH = readCounter(&r)
	}
	return r.Finish()
}

// ExternalizedBatch returns the commands in the body of an EXTERNALIZE, in place,
// since a restart reads those of every slot.
func ExternalizedBatch(body []byte) command.Batch {
	r := wire.NewReader(body)
	r.Uint()        // The kind.
	readCounter(&r) // That of B.
	r.Uint()        // ownValue.
	value := r.Bytes()
	return value[min(len(value), timeSize):]
}

func appendCounter(b []byte, n Counter) []byte { return wire.AppendUint(b, uint64(n)) }

func readCounter(r *wire.Reader) Counter { return Counter(r.UintUpTo(uint64(Infinity))) }

func appendValue(b []byte, v Value) []byte { return append(wire.AppendUint(b, uint64(len(v))), v...) }

func appendValues(b []byte, values []Value) []byte {
	b = wire.AppendUint(b, uint64(len(values)))
	for _, v := range values {
		b = appendValue(b, v)
	}
	return b
}

func readValue(r *wire.Reader, known ...[]Value) Value {
	b := r.Bytes()
	for _, values := range known {
		for _, v := range values {
			if v == Value(b) {
				return v
			}
		}
	}
	return Value(b)
}

const (
	// mostValues bounds the decoder's memory, since an empty value takes one byte to
	// send and sixteen to hold. It lies beyond what a node accepts.
	mostValues = 4096
	// fewValues is how many votes an accepted value is compared with, to share their memory.
	fewValues = 4
)

func readValues(r *wire.Reader, room, known, votes []Value) []Value {
	n := readLength(r, mostValues)
	values := slices.Grow(room, n)[:n]
	for i := range values {
		values[i] = readValue(r, known, votes)
	}
	return values
}

// Values are most of a statement's bytes and p nearly always repeats that of b,
// so a ballot says whether its value is the usual one or follows.
const (
	usualValue = iota
	ownValue
)

func appendBallot(b []byte, ballot Ballot, usual Value) []byte {
	b = appendCounter(b, ballot.N)
	switch {
	case ballot.IsNull():
		return b
	case ballot.Value == usual:
		return append(b, usualValue)
	}
	return appendValue(append(b, ownValue), ballot.Value)
}

func readBallot(r *wire.Reader, usual Value, known []Value) Ballot {
	n := readCounter(r)
	switch {
	case n == 0:
		return Ballot{}
	case r.UintUpTo(ownValue) == usualValue:
		return Ballot{n, usual}
	}
	value := readValue(r, known)
	if value == usual {
		r.Fail()
	}
	return Ballot{n, value}
}

// String leaves out null ballots and zero counters: "PREPARE b=(2,t5) p=(1,t5) h=1".
func (s Body) String() string {
	var text strings.Builder
	text.WriteString(s.Kind.String())
	field := func(name string, value fmt.Stringer, set bool) {
		if set {
			fmt.Fprintf(&text, " %s=%v", name, value)
		}
	}
	if s.Kind == Nominate {
		fmt.Fprintf(&text, " X=%v Y=%v", s.Votes, s.Accepted)
	}
	field("b", s.B, s.Kind == Prepare || s.Kind == Confirm)
	field("c", s.B, s.Kind == Externalize)
	field("p", s.P, !s.P.IsNull())
	field("p'", s.PPrime, !s.PPrime.IsNull())
	field("p", s.NP, s.NP != 0)
	field("c", s.NC, s.NC != 0)
	field("h", s.NH, s.NH != 0)
	return text.String()
}
