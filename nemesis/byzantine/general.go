package byzantine

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/node"
)

// Replay sends old messages again.
const Replay plan.FaultKind = "replay"

// General holds the attacks that need no knowledge of a protocol's messages.
var General = map[plan.FaultKind]Attack{"silence": silence, Replay: replay, "garbage": garbage, "lie": lie}

// Find returns the attack of that kind among a protocol's own and the general ones, or nil.
func Find(kind plan.FaultKind, own map[plan.FaultKind]Attack) Attack {
	attack := own[kind]
	if attack != nil {
		return attack
	}
	return General[kind]
}

// silence withholds all messages from the fault's first group or, without one,
// from a random half of the nodes and clients that changes now and then.
func silence(s Setup) Step {
	var ignored plan.Set
	var until time.Duration
	if len(s.Fault.Groups) > 0 {
		ignored = s.Plan.SetOf(s.Fault.Groups[0])
		until = math.MaxInt64
	}
	return func(in node.Event, out *node.Effects) {
		if in.Now >= until {
			ignored = s.randomHalf()
			until = in.Now + time.Duration(1+s.Rand.Int64N(int64(s.Plan.Duration)/4))
		}
		s.Intercept(in, out, func(send record.Event) {
			if ignored.Has(send.Peer) {
				s.Tally("messages withheld", out)
			} else {
				out.List = append(out.List, send)
			}
		})
	}
}

func (s Setup) randomHalf() (actors plan.Set) {
	for i := range s.Plan.Members() + len(s.Plan.Clients) {
		id := plan.ID(i)
		if i >= s.Plan.Members() {
			id += plan.FirstClient - plan.ID(s.Plan.Members())
		}
		if s.Rand.IntN(2) == 0 {
			actors.Add(id)
		}
	}
	return actors
}

// replay sends old messages again, its own and those it heard, to whomever it likes.
func replay(s Setup) Step {
	const remembered, oneIn = 64, 4
	var toNodes, toClients [][]byte
	remember := func(memory *[][]byte, data []byte) {
		if len(*memory) < remembered {
			*memory = append(*memory, data)
		} else if s.Rand.IntN(oneIn) == 0 {
			(*memory)[s.Rand.IntN(remembered)] = data
		}
	}
	return func(in node.Event, out *node.Effects) {
		if in.Kind == node.Message && !in.From.IsClient() {
			remember(&toNodes, in.Data)
		}
		// Only the inner node's own sends set a replay off, so two replayers cannot feed each other without end.
		s.Intercept(in, out, func(send record.Event) {
			out.List = append(out.List, send)
			memory := &toNodes
			if send.Peer.IsClient() {
				memory = &toClients
			}
			if len(*memory) > 0 && s.Rand.IntN(oneIn) == 0 {
				s.Forge(send.Peer, (*memory)[s.Rand.IntN(len(*memory))], out)
			}
			remember(memory, send.Data)
		})
	}
}

// garbage sends malformed bytes ahead of, or in place of, some of its messages.
func garbage(s Setup) Step {
	return func(in node.Event, out *node.Effects) {
		s.Intercept(in, out, func(send record.Event) {
			chance := s.Rand.IntN(8)
			if chance < 3 {
				s.Forge(send.Peer, corrupt(s.Rand, send.Data), out)
			}
			if chance > 0 {
				out.List = append(out.List, send)
			}
		})
	}
}

// corrupt keeps most of a message, because a decoder refuses pure noise at its first byte.
func corrupt(chance *rand.Rand, data []byte) []byte {
	at := chance.IntN(len(data) + 1)
	hugeNumber := append(bytes.Repeat([]byte{0xff}, chance.IntN(10)), 1)
	way := chance.IntN(4)
	switch {
	case at == len(data) || way == 0:
		return slices.Concat(data[:at], hugeNumber, data[at:])
	case way == 1:
		return data[:at:at]
	case way == 2:
		return slices.Concat(data[:at], hugeNumber, data[at+1:])
	}
	return slices.Concat(data[:at], []byte{data[at] ^ 1<<chance.IntN(8)}, data[at+1:])
}

// lie answers each request at once and falsely, and withholds the true answer.
// All liars tell the same lie, so that together they weigh as much as they can.
func lie(s Setup) Step {
	return func(in node.Event, out *node.Effects) {
		if in.Kind == node.Message && in.From.IsClient() {
			request, err := command.Decode(in.Data)
			if err == nil {
				s.Forge(in.From, command.Reply{Seq: request.Seq, Result: falseResult(request)}.Encode(), out)
			}
		}
		s.Intercept(in, out, func(send record.Event) {
			if !send.Peer.IsClient() || send.Fault != 0 {
				out.List = append(out.List, send)
			}
		})
	}
}

func falseResult(request command.Command) record.Result {
	switch {
	case request.Op.Kind == plan.Read && request.Seq%2 == 0:
		return record.Result{Outcome: record.OK, Values: []int64{-int64(request.Seq)}}
	case request.Op.Kind == plan.Read || request.Seq%2 == 0:
		return record.Result{Outcome: record.OK}
	}
	return record.Result{Outcome: record.Failed}
}
