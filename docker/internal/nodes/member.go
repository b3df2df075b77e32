package nodes

import (
	"bytes"
	"encoding/gob"
	"time"

	"github.com/faultline/faultline/docker/internal/cluster"
	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/host"
	"github.com/faultline/faultline/internal/process"
	"github.com/faultline/faultline/internal/spill"
)

// member is one node, as the harness knows it from its journal.
type member struct {
	id    plan.ID
	agent *cluster.Agent
	// events joins the journals of all its processes.
	events spill.Trace
	boots  uint64
	writes host.WriteTracker
	// repairs bring the store, before the next boot, to what the last crash left.
	repairs []process.Write
	// incarnation is nil while the node is down.
	*incarnation
}

// incarnation is one process of a member.
type incarnation struct {
	journal host.JournalReader
	// instructions encodes into encoded.
	instructions *gob.Encoder
	encoded      bytes.Buffer

	// pending holds the commands that came before the cluster began.
	pending        []host.Command
	booted, paused bool
	// pausedAt and resumedAt bound the last pause.
	launchedAt, pausedAt, resumedAt time.Duration
	// down is the death that the process announced or the harness ordered. It
	// becomes an event only once the process is gone.
	down *record.Event
	// stopping says that the run is over.
	stopping bool
}

func (m *member) up() bool { return m.incarnation != nil }

// send passes a Setup, a Launch or a Command to the process.
func send[T host.Setup | host.Launch | host.Command](m *member, instruction T) {
	if !m.up() {
		return
	}
	// These types always encode, and a buffer takes all.
	_ = m.instructions.Encode(instruction)
	m.agent.Send(control.Request{Verb: control.Write, Input: m.encoded.Bytes()})
	m.encoded.Reset()
}

func (m *member) lastStamp() time.Duration { return m.events.LastAt() }
