package library

import (
	"encoding/binary"
	"fmt"
)

// segment is one message of a connection. Each end has an id of its own, so that none of an earlier life is taken for it.
type segment struct {
	kind     segmentKind
	from, to uint64
	// seq is the segment's place among those that its sender must deliver, and ack how many the sender has taken in.
	seq, ack uint64
	data     []byte
}

type segmentKind byte

const (
	// An open segment is the first of each end, and a close segment the last.
	openSegment segmentKind = iota
	dataSegment
	closeSegment
	// These two have no seq, and are not sent again. A reset says that there is no such end.
	ackSegment
	resetSegment
)

func (s segment) encode() []byte {
	b := make([]byte, 0, 3+4*binary.MaxVarintLen64+len(s.data))
	b = binary.AppendUvarint(append(b, frameMark, byte(segmentFrame)), s.to)
	for _, number := range [...]uint64{uint64(s.kind), s.from, s.seq, s.ack} {
		b = binary.AppendUvarint(b, number)
	}
	return append(b, s.data...)
}

// decodeSegment takes a damaged segment for a reset of no connection.
func decodeSegment(f frame) segment {
	var numbers [4]uint64
	rest := f.payload
	for i := range numbers {
		number, size := binary.Uvarint(rest)
		if size <= 0 || i == 0 && number > uint64(resetSegment) {
			return segment{kind: resetSegment}
		}
		numbers[i], rest = number, rest[size:]
	}
	return segment{kind: segmentKind(numbers[0]), from: numbers[1], to: f.id, seq: numbers[2], ack: numbers[3], data: rest}
}

func (s segment) describe(payload func([]byte) string) string {
	if s.kind == dataSegment {
		return fmt.Sprintf("write %d: %s", s.seq, payload(s.data))
	}
	return [...]string{openSegment: "open", closeSegment: "close", ackSegment: "ack", resetSegment: "reset"}[s.kind]
}
