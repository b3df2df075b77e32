// Package control is what the harness and the agent in a container say to each
// other. The harness opens one connection with the token; then Requests go in and
// Reports come out, as gob streams. The agent runs one child,
// and disturbs the packets that reach it.
package control

import (
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
)

// The layout of a container.
const (
	// Port is the agent's. It lies above the usual ports of servers, and above those that the kernel hands out.
	// Once the harness has called, a node takes it over: each published port slows a container's start and stop.
	Port       = 61917
	Executable = "/faultline"
	// DataDir is a volume, because an fsync on the container's own layer may be slow or do nothing.
	DataDir = "/data"
	// JournalDescriptor is the child's end of the pipe that becomes Report.Journal.
	JournalDescriptor = 3
	// A byte on FlushDescriptor has the journal reported now. Without one it waits
	// a while, because each report wakes three processes.
	FlushDescriptor = 4
	// FlushEvery is how many bytes of journal call for a flush, as a pipe may hold little more.
	FlushEvery = 48 << 10
)

// HostFailure is the exit code of a node's process whose machine failed,
// as with a full disk. The node is not to blame.
const HostFailure = 75

// The environment that tells the executable what to be.
const (
	RoleVariable  = "FAULTLINE_CONTAINER_ROLE"
	TokenVariable = "FAULTLINE_CONTAINER_TOKEN"
	AgentRole     = "agent"
	NodeRole      = "node"
	// LauncherRole puts a program under the filter of package disk.
	LauncherRole = "launcher"
	// ServerRole runs the server.Server.Main of the protocol that ProtocolVariable names.
	ServerRole       = "server"
	ProtocolVariable = "FAULTLINE_CONTAINER_PROTOCOL"
)

// Verb says what a Request asks for.
type Verb uint8

// The verbs. The agent handles them in order, and answers each but Write.
const (
	Ping        Verb = iota // do nothing
	StartNode               // start Command with Environment and a journal; any earlier child must be dead
	StartServer             // likewise, and also each of Beside, but as User, with no journal, and with signals for every process
	SetUpServer             // write Files for User, and then run Command, if there is one, to its end
	Write                   // pass Input to the child's standard input
	Kill                    // SIGKILL the child; its Exit is reported before the answer
	Pause                   // SIGSTOP the child
	Resume                  // SIGCONT the child
	SetLinks                // replace the rules on incoming packets
	WatchDisk               // follow what the children from now on do to Dir; the next four verbs need it
	SyncDisk                // make all that they have written durable
	SetDisk                 // replace the DiskRules
	CutPower                // take from a dead child's files what was not synced, but for KeepPercent, and report a Line
	Corrupt                 // do the Corruption to a dead child's files, and report a Line
	Wipe                    // empty a dead server's data folder
	Count                   // answer with the rules' evidence since the last Reset
	Reset                   // kill the child, drop the rules and empty DataDir
)

// Request is one instruction to an agent.
type Request struct {
	Verb        Verb
	Command     []string
	Environment []string
	User        string
	Beside      [][]string
	Files       map[string][]byte
	Input       []byte
	Links       Links

	Dir         string
	DiskRules   []runtime.DiskRule
	Fault       plan.FaultID
	KeepPercent int
	Corruption  runtime.Corruption
}

// Links describes the faults on the way to one node.
type Links struct {
	Self plan.ID
	// Addresses holds each node's, by ID.
	Addresses []netip.Addr
	Rules     []runtime.LinkRule
	// AllPackets extends the rules beyond Port, to all that a node sends.
	AllPackets bool
}

// Report is one message from an agent. One field is set.
type Report struct {
	Answer *Answer
	// Journal is the next piece of what the child wrote.
	Journal []byte
	// Line is one that a server printed.
	Line []byte
	// Lag is a time for which the machine kept a server waiting.
	Lag time.Duration
	// Struck is a fault that fails a sync of a server, or ends it at a write or a sync.
	Struck plan.FaultID
	// Exit follows the child's last piece.
	Exit *Exit
}

// Answer ends a Request.
type Answer struct {
	// Failure is empty if the request worked.
	Failure string
	// Uptime is the engine's steady clock.
	Uptime   time.Duration
	Evidence map[Evidence]uint64
	// DiskWritten comes with Evidence, and says that a watched process has changed the data folder.
	DiskWritten bool
}

// Evidence is one way in which one fault acts.
type Evidence struct {
	Fault plan.FaultID
	What  string
}

// The evidence that packets give.
const (
	PacketsDropped = "packets dropped"
	PacketsHeld    = "packets held"
	// PacketsOverflowed were dropped by the kernel while the fault used the packet queue.
	PacketsOverflowed = "packets lost to a full queue"
)

// The evidence that files give, beside runtime.BytesLost.
const (
	EntriesLost = "unsynced directory changes lost"
	BytesCut    = "bytes cut off"
	BitsFlipped = "bits flipped"
)

// Exit is how a child ended.
type Exit struct {
	// Code is -1 after a signal. Status words either.
	Code   int
	Status string
	// Killed says that the signal was SIGKILL.
	Killed bool
	// Of a server, Ordered says that a Kill sent that signal, and OutOfMemory that the
	// kernel ended some process of the machine for want of memory while it ran.
	Ordered, OutOfMemory bool
	// Command is that of the process which ended first, if a server has several.
	Command string
	// Output is the beginning of what it printed, and the end.
	Output []byte
}

// Cause words a death that nobody ordered.
func (e *Exit) Cause() string {
	line := e.Panic()
	if line != "" {
		return "the process died of a " + line
	}
	if e.Command != "" {
		return fmt.Sprintf("the process %q ended by itself with %s", e.Command, e.Status)
	}
	return "the process ended by itself with " + e.Status
}

// Panic returns the line with which Go reported a panic or a fatal error, or "".
func (e *Exit) Panic() string {
	for line := range strings.Lines(string(e.Output)) {
		if strings.HasPrefix(line, "fatal error: ") || strings.HasPrefix(line, "panic: ") {
			return strings.TrimSpace(line)
		}
	}
	return ""
}
