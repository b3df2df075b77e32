package record

import (
	"math"
	"time"

	"github.com/faultline/faultline/harness/plan"
)

// Event is one entry of a trace. Its Kind gives the meaning of Peer, Num and
// Data. Data is shared and never changed.
type Event struct {
	// At is the time since the run began, on the harness's clock.
	At time.Duration
	// Num and Data are explained at each Kind.
	Num  uint64
	Data []byte
	// Actor is the node or client to which it happened.
	Actor plan.ID
	// Peer is the other end of a message.
	Peer plan.ID
	// Fault is the fault that caused the event, if one did.
	Fault plan.FaultID
	// Kind is what happened.
	Kind Kind
}

// Kind is what happened. The numbers are part of the saved format.
type Kind uint8

// Inputs: each starts one step of Actor, and feeding them to the same code
// again gives the same outputs.
const (
	Boot      Kind = iota + 1 // the process starts; Num counts its earlier starts
	Receive                   // Data arrives from the instance Peer
	Wake                      // timer Num fires
	Synced                    // the oldest Num unsynced writes are durable
	Activate                  // the node's own part of Fault begins (Num 1) or ends (Num 0)
	Configure                 // an operator gives the node the new configuration Data
	SetClock                  // the node's clock changes; Data is a Clock
	SetTrap                   // the process is to die at the point Data, if not empty; Num is as in Down
	Action                    // Fault gives the node the command Data, as it strikes (Num 1) or to undo its work (Num 0)
)

// Outputs: they follow the input of their step.
const (
	Read       Kind = iota + 32 // the disk gave Data for key Num
	Write                       // key Num gets Data, or is deleted if Data is empty
	Send                        // Data leaves for the identity Peer; its writes are durable
	SetTimer                    // timer Num is set; Data is the wait as a varint, or empty to cancel
	Decide                      // height Num is decided and durable; see Decision
	Point                       // the node reaches the point named Data, with the value Num
	Invoke                      // a client starts operation number Num; see Operation
	Complete                    // a client ends operation number Num
	Panic                       // the step panicked, or reported that it cannot go on, with the text Data
	Membership                  // the node knows the configuration at index Num to be committed; see Configuration
)

// Observations: the runtime makes them, outside any step.
const (
	Down  Kind = iota + 64 // the process dies; Num percent of its unsynced writes survive
	Hang                   // a step of Actor did not return
	Drop                   // Data from Actor never reaches the instance Peer
	Tally                  // Fault acted Num times in the way that Data names, such as "packets dropped"
)

// Remarks: they are for people, and leave the trace hash alone.
const (
	Log  Kind = iota + 96 // Data is a line of the node's log
	Dump                  // Data is the node's state when the run ended
	Lag                   // the machine kept Actor waiting for Num nanoseconds; Data names the part of a simulated one that was overloaded
)

// IsInput reports whether the event starts a step.
func (k Kind) IsInput() bool { return k < Read }

// IsOutput reports whether a step produced the event, log lines aside.
func (k Kind) IsOutput() bool { return k >= Read && k < Down }

// IsRemark reports whether the trace hash ignores the event.
func (k Kind) IsRemark() bool { return k >= Log }

// IsLive reports whether the harness receives the event while the run goes on.
func (k Kind) IsLive() bool { return liveKinds.has(k) }

var liveKinds = setOf(Decide, Point, Complete, Panic, Down, Hang, Membership, Action, Tally)

var kindNames = [math.MaxUint8 + 1]string{
	Boot: "boot", Receive: "receive", Wake: "wake", Synced: "synced", Activate: "activate",
	Configure: "configure", SetClock: "set-clock", SetTrap: "set-trap", Action: "action",
	Read: "read", Write: "write", Send: "send", SetTimer: "set-timer", Decide: "decide",
	Point: "point", Invoke: "invoke", Complete: "complete", Panic: "panic", Membership: "membership",
	Down: "down", Hang: "hang", Drop: "drop", Tally: "tally", Log: "log", Dump: "dump", Lag: "lag",
}

func (k Kind) String() string { return kindNames[k] }

// FatalPanic is the Num of a Panic that ends a step in which a container's whole process
// died, as of a stack overflow. Of that step's outputs, only the reads are known.
const FatalPanic = 1
