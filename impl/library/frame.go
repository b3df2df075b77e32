package library

import (
	"encoding/binary"
	"fmt"
)

// frame is a message on the network. A one-way message is its payload alone, so that
// attacks and reports read it as they would a step function's, unless it begins with frameMark.
type frame struct {
	kind frameKind
	// id pairs a reply with its call.
	id      uint64
	payload []byte
}

type frameKind byte

const (
	oneWayFrame frameKind = iota
	callFrame
	replyFrame
	// segmentFrame belongs to a connection. Its id is that of the receiving end, or 0 if that is yet to be made.
	segmentFrame
)

const frameMark = 0xfe

func (f frame) encode() []byte {
	if f.kind == oneWayFrame && (len(f.payload) == 0 || f.payload[0] != frameMark) {
		return f.payload
	}
	b := make([]byte, 0, 2+binary.MaxVarintLen64+len(f.payload))
	b = append(b, frameMark, byte(f.kind))
	b = binary.AppendUvarint(b, f.id)
	return append(b, f.payload...)
}

// unframe takes bytes that an attack has damaged for a one-way message.
func unframe(data []byte) frame {
	if len(data) > 2 && data[0] == frameMark && frameKind(data[1]) <= segmentFrame {
		id, size := binary.Uvarint(data[2:])
		if size > 0 {
			return frame{frameKind(data[1]), id, data[2+size:]}
		}
	}
	return frame{kind: oneWayFrame, payload: data}
}

// Payload returns the bytes that a library handed to its Host, given those on the network.
func Payload(data []byte) []byte {
	f := unframe(data)
	if f.kind == segmentFrame {
		return decodeSegment(f).data
	}
	return f.payload
}

// Describe renders the bytes on the network, given a way to render their Payload.
// A label such as "call 17: " pairs a call with its reply, or names a connection.
func Describe(data []byte, payload func([]byte) string) string {
	const shownIDs = 10_000
	f := unframe(data)
	switch f.kind {
	case callFrame:
		return fmt.Sprintf("call %d: %s", f.id%shownIDs, payload(f.payload))
	case replyFrame:
		return fmt.Sprintf("reply %d: %s", f.id%shownIDs, payload(f.payload))
	case segmentFrame:
		s := decodeSegment(f)
		return fmt.Sprintf("port %d>%d: %s", s.from%shownIDs, s.to%shownIDs, s.describe(payload))
	}
	return payload(f.payload)
}
