package library

import (
	"io"
	"sync"

	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/store"
)

// Machine is a store.Machine whose effects go to a Host, so that any goroutine can call it without Do.
type Machine struct {
	// Machine gives Pending, Height, Snapshot and String as they are.
	*store.Machine
	host *Host
}

// NewMachine returns an empty state machine.
func NewMachine(h *Host) *Machine { return &Machine{Machine: store.NewMachine(h.Env), host: h} }

// Apply is store.Machine's Apply.
func (m *Machine) Apply(entry store.Entry) {
	m.host.Do(func(out *node.Effects) { m.Machine.Apply(entry, out) })
}

// Valid is store.Machine's Valid, inside Do since it uses the node's keys.
func (m *Machine) Valid(batch command.Batch) (valid bool) {
	m.host.Do(func(*node.Effects) { valid = m.Machine.Valid(batch) })
	return valid
}

// Restore is store.Machine's Restore, for a snapshot that is read to its end.
func (m *Machine) Restore(r io.Reader) error {
	snapshot, err := io.ReadAll(r)
	if err == nil {
		m.host.Do(func(out *node.Effects) { err = m.Machine.Restore(snapshot, out) })
	}
	return err
}

// Serve returns a Request handler. It calls propose with the bytes of each command that awaits its answer, and turns the
// client away if that fails. Propose may block until the command is applied: the client's retries do not pile up behind it.
// It may be nil for a library that takes its commands from Pending.
func (m *Machine) Serve(propose func(raw []byte) error) func(node.Event) {
	var proposing sync.Map
	return func(in node.Event) {
		var open bool
		m.host.Do(func(out *node.Effects) { _, open = m.Request(in, out) })
		if !open || propose == nil {
			return
		}
		_, busy := proposing.LoadOrStore(string(in.Data), true)
		if busy {
			return
		}
		defer proposing.Delete(string(in.Data))
		if propose(in.Data) != nil {
			m.host.Do(func(out *node.Effects) { out.TurnAway(in.Data) })
		}
	}
}
