// Package runtime is the contract between the harness and the places where a
// plan can run: the simulator and Docker.
//
// It is no part of the Go API.
package runtime

import (
	"context"
	"errors"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// The names of the runtimes.
const (
	Sim    = "sim"
	Docker = "docker"
)

// Runtime runs plans, one after another.
type Runtime interface {
	// Traits describes the runtime as it would run the plan.
	Traits(*plan.Plan) Traits
	// Start boots the plan's clients, and its nodes but those in absent, from
	// empty disks. The cluster's clock starts at zero.
	Start(ctx context.Context, p *plan.Plan, absent plan.Set) (Cluster, error)
	// Close frees all that the runtime holds, a cluster that was not stopped
	// included. It works after the context of Start was cancelled.
	Close() error
}

// Traits is what the harness must know of a runtime to judge a run.
type Traits struct {
	Name   string
	Crypto plan.Crypto
	// Delay bounds the time that a healthy cluster takes to carry one message
	// and act on it, sync included.
	Delay time.Duration
	// Recovery bounds the time from a heal until every process runs and every
	// link carries messages again.
	Recovery time.Duration
	// SeesForgeries says that Cluster.Acted is also true of an attack once a message that it forged is on its way.
	SeesForgeries bool
}

// ErrOverloaded is how Cluster.Next ends a run whose modelled machines stay overloaded
// after the heal. The run is stopped and judged as far as it got.
var ErrOverloaded = errors.New("the simulated machines are overloaded")

// OutgrownError is how Cluster.Next ends a run that would outgrow its memory, and says why.
// The run is stopped and judged as far as it got, and cannot pass.
type OutgrownError string

func (e OutgrownError) Error() string { return "the run was stopped because " + string(e) }

// LongestBacklog is how much traffic waits at a capped link before it drops more.
const LongestBacklog = time.Second

// HeldAtHeal bounds the time for which what a fault held back is still under way after the heal.
func HeldAtHeal(p *plan.Plan) time.Duration {
	held := LongestBacklog
	for _, fault := range p.Faults {
		held += (fault.Delay + fault.Jitter).Std()
	}
	return held
}

// Cluster is one running plan. One goroutine drives it.
type Cluster interface {
	// Now is the time since the start.
	Now() time.Duration
	// Next lets the cluster run until an event that IsLive, which it returns
	// (perhaps without the Data of a decision), or until the deadline, when it
	// returns false.
	Next(ctx context.Context, deadline time.Duration) (record.Event, bool, error)
	// Apply returns once the action is in force.
	Apply(ctx context.Context, action Action) error
	// Acted reports whether a link rule of the fault has disturbed any traffic yet.
	Acted(ctx context.Context, fault plan.FaultID) (bool, error)
	// Stop ends the run and returns its trace, with the tallies of the link
	// rules and a dump of each running node. The trace is valid until the
	// runtime's next Start.
	Stop(ctx context.Context) ([]record.Event, error)
}

// Hangable is a Cluster whose nodes run on the goroutine that drives it, which
// a step that never returns therefore takes with it.
type Hangable interface {
	// Watch runs on another goroutine until done is closed or a step hangs. Then
	// it returns the trace, which ends in a Hang event. That goroutine spins
	// until the process exits.
	Watch(done <-chan struct{}) (trace []record.Event, hung bool, err error)
	// Release closes the nodes, however the run ended. It runs their code, so Watch must still be running.
	Release()
}

// The evidence that both runtimes give. A Drop event counts as MessagesDropped.
const (
	MessagesDropped    = "messages dropped"
	MessagesReordered  = "messages reordered"
	MessagesDuplicated = "messages duplicated"
	ConnectionsReset   = "connections reset"
	ProcessesPaused    = "processes paused"
	ActionsCarriedOut  = "actions carried out"
	WritesLost         = "unsynced writes lost"
)
