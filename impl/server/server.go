// Package server is the contract for a program that runs unmodified, one copy a
// container. Describe it in a Server, and register that as protocol.Protocol.Server.
//
// Faultline calls a Server's functions from several goroutines. It gives up on a
// call that outlasts its context, and ends the run with an error if one panics.
package server

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/operator"
)

// DataDir is each member's folder for data. It is empty when a run begins, belongs
// to the user that the program runs as, and outlives a kill.
const DataDir = "/faultline/data"

// ErrElsewhere is what Do returns, perhaps wrapped, when the member turned the operation
// away and it can never take effect there, as a follower or a read-only replica does.
// The operation then goes to the next member.
var ErrElsewhere = errors.New("the member turned the operation away, so try another")

// MainProgram runs Server.Main with the other words, when it is the first of a command of Setup or Beside.
const MainProgram = "/faultline/main"

// Server says how to start a program and how to talk to it. It needs Ports,
// Connect, and one of Image, Executable and Main.
type Server struct {
	// # The program

	// Image names the program's image, which is pulled if the engine lacks it.
	// Its entrypoint, command, environment, user and working directory apply.
	Image string
	// Executable is the path of a Linux program, or its name on PATH. It runs as
	// root, in an image that holds only it, its shared libraries and /tmp.
	Executable string
	// Main is the program, where that is Go code which your own program imports. It runs as an
	// Executable does, in a process of its own in each container, and gets the member's Args.
	Main func(args []string) error
	// Tools names more programs of this machine for the image of an Executable or of Main. They are in /bin there.
	Tools []string
	// Variables names those of your own environment on which this description depends.
	// The command that repeats a run sets them as they were.
	Variables []string

	// # Starting a member
	//
	// In these functions, all holds each member once, and has self at the place self.ID.

	// Files returns files by their paths, which are absolute or in DataDir. They are written before
	// the member's first start, with their folders, for the program's user alone.
	Files func(self Member, all []Member) (map[string][]byte, error)
	// Setup returns a command, program first, that runs after that and must succeed within 50 s.
	Setup func(self Member, all []Member) []string
	// Args returns the program's arguments. As with "docker run", they follow an image's entrypoint
	// and replace its command. The program must stay in the foreground: its exit is a crash.
	Args func(self Member, all []Member) []string
	// Beside returns more commands, each program first, that start, pause and die with the program. The exit of one is a crash.
	Beside func(self Member, all []Member) [][]string
	// Env returns variables to add for all those commands, each as "NAME=value".
	Env func(self Member, all []Member) []string

	// # Starting the cluster

	// Ready returns nil once the member serves, and is repeated until then.
	// The default reads a key, after Init. A member that turns a final read away must be Ready again.
	Ready func(ctx context.Context, at Endpoint) error
	// Init does what the cluster needs once, such as creating a table. It is called when
	// the members that start with the run are Ready, gets those, and is repeated until it returns nil.
	Init func(ctx context.Context, members []Endpoint) error
	// ReadyWithin bounds the wait for both at the start of a run. The default is 30 s.
	ReadyWithin time.Duration

	// # Talking to it

	// Ports lists the TCP ports that clients call, on which the program must
	// listen at more than loopback. Ports between members need no mention.
	Ports []int
	// Connect returns a client that talks to that member and to no other. The client must outlive ctx.
	Connect func(ctx context.Context, at Endpoint) (Client, error)
	// SyncsWrites promises that the server syncs a write to DataDir before it acknowledges it.
	// Swarms then draw disk faults too. Without it they strike only where they are named.
	SyncsWrites bool
	// Settle is how long the clients wait after the heal before their final reads.
	Settle time.Duration
	// Log, if not nil, returns in order the entries from that height on which the
	// member itself holds as decided. Heights run from 1, and may have gaps. An
	// entry needs a Height, and a Batch or an ID that is equal on members that agree.
	// The oldest entries may be missing, as after a compaction. It is a violation to lack
	// an entry that another member holds, while holding earlier and later ones.
	Log func(ctx context.Context, at Endpoint, from uint64) ([]record.Entry, error)
	// Gapless says that the heights of a log follow one another, so that a gap is a violation even if all members have it.
	Gapless bool
	// FatalLines match the lines of output that are a violation even if the process lives on. Nil
	// means DefaultFatalLines(), to which you can append. An empty list matches nothing.
	FatalLines []*regexp.Regexp
	// Leader, if not nil, returns the Name of the member that this one takes for the leader, or "" if it
	// cannot say. Faults can then target the role "leader", which is the member that most name.
	Leader func(ctx context.Context, at Endpoint) (string, error)

	// # Operating it
	//
	// Protocol.Operator lists the requests that the server understands.

	// Operate passes one request to that member, which for all but operator.Snapshot and operator.Compact
	// is the leader as far as is known. The request comes again until its effect shows, so it must be safe
	// to repeat. For those two, returning nil is the effect. The others need Leader.
	Operate func(ctx context.Context, at Endpoint, request operator.Request) error
	// Configuration returns the membership that the member knows to be committed. Requests that change it
	// need this. If the server gives it no Index, leave that 0 and read it linearizably.
	Configuration func(ctx context.Context, at Endpoint) (operator.Configuration, error)
}

// Client is one connection to one member. It gets one operation at a time, and
// after a timeout, or an error other than ErrElsewhere, it is closed and replaced.
type Client interface {
	// Do carries out the operation. It must never send a write twice, so turn off
	// any such retries of a client library.
	//
	// The outcome is record.OK, with the Values of a read (none for an absent key),
	// or record.Failed where the store refused it because of what it held. Only the
	// workload's Refusable operations, such as a compare-and-set, can end so. For all else
	// return an error: the outcome is then unknown, and it may take effect at any later time.
	Do(ctx context.Context, op plan.Op) (record.Result, error)
	// Close frees the connection. A Do that has outlasted its context may still be running.
	Close() error
}

// Validate returns the first reason for which the description is of no use.
func (s *Server) Validate() error {
	programs := 0
	for _, given := range []bool{s.Image != "", s.Executable != "", s.Main != nil} {
		if given {
			programs++
		}
	}
	switch {
	case programs != 1:
		return errors.New("its Server needs exactly one of Image, Executable and Main")
	case s.Image != "" && len(s.Tools) > 0:
		return errors.New("its Server has an Image, to which no Tools can be added")
	case s.Connect == nil:
		return errors.New("its Server needs Connect")
	case len(s.Ports) == 0:
		return errors.New("its Server needs the Ports that clients call")
	case s.Gapless && s.Log == nil:
		return errors.New("its Server is Gapless, but has no Log")
	case slices.Contains(s.FatalLines, nil):
		return errors.New("its Server has a nil pattern in FatalLines")
	case s.ReadyWithin < 0 || s.Settle < 0:
		return errors.New("its Server has a negative ReadyWithin or Settle")
	}
	for i, port := range s.Ports {
		if port < 1 || port > math.MaxUint16 || slices.Contains(s.Ports[:i], port) {
			return fmt.Errorf("its Server has the port %d; Ports must differ, and be from 1 to %d", port, math.MaxUint16)
		}
	}
	return nil
}

// Executables lists the programs of this machine that go into the image, Executable first.
func (s *Server) Executables() []string {
	if s.Executable == "" {
		return s.Tools
	}
	return append([]string{s.Executable}, s.Tools...)
}

// HasLog reports whether the members' decided logs can be read.
func (s *Server) HasLog() bool { return s.Log != nil }
