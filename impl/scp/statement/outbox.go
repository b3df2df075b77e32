package statement

import (
	"encoding/binary"
	"slices"

	"github.com/faultline/faultline/impl/sig"
	"github.com/faultline/faultline/internal/wire"
)

// headerRoom is the most that precedes the statements of a message without a route or a request.
const headerRoom = 1 + binary.MaxVarintLen64

// Outbox signs statements straight into their message, so that one copy serves the disk and the network.
type Outbox struct {
	message []byte
	// overhead is how much the last statement took beside its quorum set and its body.
	overhead int
}

// Sign encodes and signs the first four fields of the envelope, and returns the result.
func (o *Outbox) Sign(e *Envelope, keys *sig.Keyring) Bundle {
	const usualOverhead = 24
	content := len(e.Quorum) + len(e.Body)
	room := content + max(o.overhead, usualOverhead)
	if o.IsEmpty() {
		o.message = make([]byte, headerRoom, headerRoom+room)
	}
	start := len(o.message)
	b := slices.Grow(o.message, room)
	b = wire.AppendUint(wire.AppendUint(b, uint64(e.Sender)), e.Slot)
	b = wire.AppendBytes(wire.AppendBytes(b, e.Quorum), e.Body)
	o.message = wire.AppendBytes(b, keys.Sign(Tag, b[start:]))
	o.overhead = len(o.message) - start - content
	return slices.Clip(o.message[start:])
}

// IsEmpty reports whether nothing was signed since the last Take.
func (o *Outbox) IsEmpty() bool { return o.message == nil }

// Take empties an outbox that is not empty, and returns the encoding of a Message with its statements.
func (o *Outbox) Take(head uint64) []byte {
	var room [headerRoom]byte
	header := wire.AppendUint(room[:1], head)
	message := o.message[headerRoom-len(header):]
	copy(message, header)
	o.message = nil
	return message
}
