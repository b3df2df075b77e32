package store

import (
	"bytes"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/node"
)

// session is what a replica knows of one client. A client has one operation
// open at a time, so a newer command replaces an older one and memory is bounded.
type session struct {
	applied uint64
	reply   []byte
	request
}

// request is the part of a session that is this replica's own, and in no snapshot.
type request struct {
	// newest is the latest command that the client sent here, its signature checked.
	newest command.Command
	// since is when the client began to wait. It outlives a replaced command, or
	// a leader could censor a client that times out sooner than the view does.
	since time.Duration
	// readSeq numbers the latest read that was answered at an index.
	readSeq uint64
	// repeat is a retry of the applied command, which Workload.OrderRetries offers until the log next has one of this client's.
	repeat []byte
}

func (c *session) waiting() bool { return c.newest.Seq > c.applied }

// Request handles a message from a client, and reports whether it left a new
// command waiting to be ordered.
func (s *Store) Request(in node.Event, out *node.Effects) bool {
	c, ok := s.decodeRequest(in)
	return ok && (s.accept(c, in, out) || s.acceptRepeat(c))
}

func (s *Store) acceptRepeat(c command.Command) bool {
	client := s.session(c.Client)
	if !s.env.Plan.Workload.OrderRetries || c.Seq != client.applied || client.waiting() || client.repeat != nil {
		return false
	}
	client.repeat = c.Raw
	return true
}

func (s *Store) decodeRequest(in node.Event) (command.Command, bool) {
	c, err := command.Decode(in.Data)
	return c, err == nil && c.Client == in.From && s.authentic(&c)
}

func (s *Store) accept(c command.Command, in node.Event, out *node.Effects) bool {
	client := s.session(c.Client)
	switch {
	case c.Op.Kind == plan.Read && s.env.Plan.Workload.LocalReads:
		out.Send(c.Client, command.Reply{Seq: c.Seq, Result: s.state.apply(c.Op)}.Encode())
	case c.Seq == client.applied && client.reply != nil:
		out.Send(c.Client, client.reply)
	case c.Seq > max(client.applied, client.newest.Seq):
		if !client.waiting() {
			client.since = in.Now
		}
		client.newest = c
		return true
	}
	return false
}

// Pending returns the waiting commands, by client, but those that skip names.
// Skip may be nil. With Workload.OrderRetries, a command may be one that was applied before.
func (s *Store) Pending(skip func(command.ID) bool) command.Batch {
	var batch command.Batch
	for i := range s.sessions {
		client := &s.sessions[i]
		id, raw := client.newest.ID, client.newest.Raw
		if !client.waiting() {
			id, raw = command.ID{Client: plan.FirstClient + plan.ID(i), Seq: client.applied}, client.repeat
		}
		if raw != nil && (skip == nil || !skip(id)) {
			batch = append(batch, raw...)
		}
	}
	return batch
}

// WaitingSince returns when the client that has waited longest began to, on the
// node's clock, or false if none waits.
func (s *Store) WaitingSince() (since time.Duration, waiting bool) {
	for i := range s.sessions {
		client := &s.sessions[i]
		if client.waiting() && (!waiting || client.since < since) {
			since, waiting = client.since, true
		}
	}
	return since, waiting
}

// Valid reports whether a batch is well formed and each command is signed by its
// client. The answer depends on the batch alone, so all honest nodes give the same.
func (s *Store) Valid(batch command.Batch) bool {
	for c, err := range batch.All() {
		if err != nil || !s.authentic(&c) {
			return false
		}
	}
	return true
}

func (s *Store) authentic(c *command.Command) bool {
	if !c.Client.IsClient() || !s.env.Plan.Has(c.Client) {
		return false
	}
	return bytes.Equal(c.Raw, s.session(c.Client).newest.Raw) ||
		s.env.Keys.Verify(c.Client, command.Tag, c.Signed, c.Signature)
}
