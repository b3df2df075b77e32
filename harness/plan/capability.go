package plan

import (
	"fmt"
	"strings"
)

// Capabilities is a set of things that a system under test lets the harness do.
// A system says which it has, and each fault and checker says which it needs.
type Capabilities uint32

// The capabilities.
const (
	// Packets between nodes can be dropped, delayed and throttled.
	Packets Capabilities = 1 << iota
	// Processes can be killed, paused and started again.
	Processes
	// Messages are visible whole, so they can be read, repeated, reordered and forged.
	Messages
	// Disk says that a node's unsynced writes are lost when it is killed.
	Disk
	// Clock says that a node's clock can be skewed and moved.
	Clock
	// Twins says that two instances can run under one member's identity.
	Twins
	// Log says that the entries which each node decided are recorded.
	Log
	// StoreLog says that those entries are package store's, so their commands can be read.
	StoreLog
	// Containers says that the system can run in containers.
	Containers
	// Simulation says that the system can run in the simulator.
	Simulation
	// Replay says that a node does the same again when it is fed its recorded inputs.
	Replay
	// Points says that nodes report named places in their protocol.
	Points
	// Rounds says that each message can be assigned to a round of the protocol.
	Rounds
	// QuorumSets says that each node chooses a quorum set of its own.
	QuorumSets
	// DiskFaults says that a node's power can be cut, its syncs slowed and its disk wiped.
	DiskFaults
	// Files says that a node keeps its data in files, whose writes and syncs can be followed and failed.
	Files
	// Durable says that the system promises to keep what it acknowledged through a power loss.
	Durable
	// MessageTypes says that each message can be decoded, and its type named.
	MessageTypes
	// Signing says that a decoded message can be changed and signed again.
	Signing
)

// capabilityNames is in the order of the constants.
var capabilityNames = []string{
	"packet faults",
	"process faults",
	"readable messages",
	"a disk that can lose writes",
	"a clock that can be changed",
	"twins",
	"a log of decided entries",
	"the log of package store",
	"containers",
	"the simulator",
	"exact replay",
	"named points",
	"numbered rounds",
	"a quorum set for each node",
	"disk faults",
	"the data files of a server",
	"durable writes",
	"a description of its messages",
	"a way to sign a changed message",
}

// Has reports whether the set holds all that is needed.
func (c Capabilities) Has(needed Capabilities) bool { return c&needed == needed }

// Require returns nil if the set, which is that system's, holds all that is needed. Otherwise
// it says what is missing, in a sentence whose subject is what, such as "the fault wipe".
func (c Capabilities) Require(system, what string, needed Capabilities) error {
	if c.Has(needed) {
		return nil
	}
	return fmt.Errorf("%s needs %v, which %s does not support", what, needed&^c, system)
}

// String names the set so that it can follow "needs".
func (c Capabilities) String() string {
	var names []string
	for bit, name := range capabilityNames {
		if c.Has(1 << bit) {
			names = append(names, name)
		}
	}
	return strings.Join(names, " and ")
}
