// Package kauri is a replica of Kauri: chained HotStuff whose blocks go down a
// tree and whose votes are summed on their way up, with several blocks in flight.
// The rules V1 to V4, C and E that its comments name are stated in docs/kauri.md.
//
// It is no part of the Go API.
package kauri

import (
	"fmt"
	"sync"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/store"
)

const (
	viewTimer node.Timer = iota
	proposalTimer
	fetchTimer
	// Each collector has a timer of its own, from this one up.
	firstCollectorTimer
)

// Prepare returns the maker of a plan's honest replicas. They share the tree and
// the admission of keys, so one maker serves one set of keys.
func Prepare(p *plan.Plan) (node.Maker, error) {
	config, err := Configure(p)
	if err != nil {
		return nil, err
	}
	var once sync.Once
	var admitted plan.Set
	return func(env node.Env) node.Node {
		once.Do(func() { admitted = admit(env.Keys) })
		signer := &message.Signer{Cluster: config.Cluster, Self: env.Self, Keys: env.Keys}
		v := verifier{config: config, signer: signer, admitted: admitted, known: make([]message.QC, 0, usualKnownQCs)}
		others := plan.FirstN(config.Members)
		others.Remove(env.Self)
		return &replica{config: config, env: env, signer: signer, verifier: v, others: others}
	}, nil
}

type replica struct {
	config   *Config
	env      node.Env
	signer   *message.Signer
	verifier verifier
	// others holds all members but this one.
	others plan.Set

	// out and received belong to the running step.
	out      *node.Effects
	received message.Envelope
	clock    steadyClock

	durable
	journal journal
	store   *store.Store
	chain   chain

	// shape and children are those of the current view.
	shape    Shape
	children plan.Set
	// parked holds the view's proposals that wait for an ancestor, lowest first.
	parked      []parkedProposal
	aggregation aggregation
	pacemaker   pacemaker
	leader      leader
	fetcher     fetcher

	// highQCApplied says that the commit rule has seen highQC, which needs its block.
	highQCApplied bool
	halted        bool
}

// Step implements node.Node.
func (r *replica) Step(in node.Event, out *node.Effects) {
	if r.halted {
		return
	}
	r.out = out
	in.Now = r.clock.advance(in.Now, r.config.ViewTimeout)
	r.chain.prune(r.config.Window)
	switch {
	case in.Kind == node.Start:
		r.start()
	case in.Kind == node.Timeout:
		r.onTimer(in.Timer)
	case in.Kind == node.Message && in.From.IsClient():
		r.store.Request(in, out)
	case in.Kind == node.Message:
		r.onMessage(in)
	case in.Kind == node.Configure:
		out.Logf("ignoring a new configuration: kauri's membership is fixed")
	}
	r.makeProgress()
}

func (r *replica) onTimer(timer node.Timer) {
	switch timer {
	case viewTimer:
		r.timeOut()
	case proposalTimer:
		r.onProposalTimer()
	case fetchTimer:
		r.retryFetch()
	default:
		r.onCollectorDeadline(timer)
	}
}

func (r *replica) onMessage(in node.Event) {
	if len(in.Data) > r.config.largestMessage() {
		return
	}
	m := &r.received
	m.Decode(in.Data)
	switch m.Kind {
	case message.ProposalKind:
		r.onProposal(m.Proposal, in)
	case message.VotesKind:
		r.onVotes(&m.Votes, in.From)
	case message.TimeoutKind:
		r.onTimeout(&m.Timeout, in.From)
	case message.NewViewKind:
		r.onNewView(&m.NewView, in.From)
	case message.UpdateKind:
		r.learn(&m.Update.Certificates, in.From)
	case message.FetchKind:
		r.serve(m.Fetch, in.From)
	case message.BlocksKind:
		r.onBlocks(m.Blocks, in.From)
	}
}

// makeProgress does whatever the step's event has made possible.
func (r *replica) makeProgress() {
	r.adoptParked()
	r.applyHighQC()
	if r.halted {
		return
	}
	r.fetchMissing()
	if r.propose() {
		// A cluster of one certifies its block at once.
		r.applyHighQC()
	}
}

func (r *replica) isLeader() bool { return r.shape.Leader == r.env.Self }

// canSign is false for a replica whose own key was refused. It only follows the others.
func (r *replica) canSign() bool { return r.verifier.admitted.Has(r.env.Self) }

// String implements node.Node.
func (r *replica) String() string {
	if r.store == nil {
		return "not started"
	}
	status := ""
	if r.timedOut {
		status += ", timed out"
	}
	if r.fetcher.active {
		status += ", fetching"
	}
	if r.halted {
		status += ", halted"
	}
	return fmt.Sprintf("view %d led by %s%s\nlast vote %v, lock %v, high %v\ncommitted %v, %d blocks above, %d parked\n%v",
		r.view, r.env.Plan.Name(r.shape.Leader), status, r.lastVote, r.lock, r.highQC,
		r.chain.committed().Ref, r.chain.uncommitted, len(r.parked), r.store)
}
