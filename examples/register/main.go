// Register is a replicated register with one bug, which docs/tutorial.md finds and fixes.
// Each slot of its log is one instance of Paxos, in which any node may propose.
package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/faultline/faultline/harness/cli"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/store"
)

var register = protocol.Protocol{
	Name:      "register",
	Node:      func(env node.Env) node.Node { return &replica{Env: env, size: env.Plan.Members()} },
	CrashOnly: true,
	Describe:  func(_ *plan.Plan, data []byte) string { return fmt.Sprintf("%+v", decode[message](data)) },
}

func main() { os.Exit(cli.Main(register)) }

const acceptorTable node.Table = 16 // The tables below it are the store's.

// vote is a batch of clients' commands, and the ballot in which it was accepted.
type vote struct {
	Ballot int
	Batch  command.Batch
}

type message struct {
	Kind   string
	Slot   uint64
	Ballot int
	Vote   vote
}

// acceptor is what a node has told others about the open slot.
type acceptor struct {
	Promised int
	Accepted vote
}

// proposer is a node's own attempt to fill the open slot.
type proposer struct {
	ballot            int
	best              vote
	promises, accepts plan.Set
}

type replica struct {
	node.Env
	size  int
	store *store.Store
	acceptor
	proposer
}

func (r *replica) Step(in node.Event, out *node.Effects) {
	switch {
	case in.Kind == node.Start:
		r.store = store.Open(r.Env, func(proof []byte) command.Batch { return proof })
		r.acceptor = decode[acceptor](r.Disk.Read(acceptorTable.Key(r.slot())))
		r.wait(out)
	case in.Kind == node.Timeout:
		r.wait(out)
		batch := r.store.Pending(nil)
		if len(batch) > 0 {
			r.proposer = proposer{ballot: (r.Promised/r.size+1)*r.size + int(r.Self), best: vote{Batch: batch}}
			r.broadcast(message{Kind: "prepare", Slot: r.slot(), Ballot: r.ballot}, out)
		} else {
			r.broadcast(message{Kind: "ask", Slot: r.slot()}, out)
		}
	case in.Kind == node.Message && in.From.IsClient():
		r.store.Request(in, out)
	case in.Kind == node.Message:
		r.receive(in.From, decode[message](in.Data), out)
	}
}

func (r *replica) receive(from plan.ID, m message, out *node.Effects) {
	switch {
	case m.Slot < r.slot() && (m.Kind == "ask" || m.Kind == "prepare"):
		r.send(from, message{Kind: "chosen", Slot: m.Slot, Vote: vote{Batch: r.store.Proof(m.Slot)}}, out)
	case m.Slot != r.slot(): // Too late, or too early.
	case m.Kind == "prepare" && m.Ballot > r.Promised:
		r.Promised = m.Ballot
		r.save(out)
		r.wait(out)
		r.send(from, message{Kind: "promise", Slot: m.Slot, Ballot: m.Ballot, Vote: r.Accepted}, out)
	case m.Kind == "promise" && m.Ballot == r.ballot && !r.majority(r.promises):
		if m.Vote.Ballot > r.best.Ballot {
			r.best = m.Vote
		}
		r.promises.Add(from)
		if r.majority(r.promises) {
			r.best.Ballot = r.ballot
			r.broadcast(message{Kind: "accept", Slot: m.Slot, Ballot: m.Ballot, Vote: r.best}, out)
		}
	case m.Kind == "accept" && m.Ballot >= r.Promised:
		r.Promised, r.Accepted = m.Ballot, m.Vote
		r.send(from, message{Kind: "accepted", Slot: m.Slot, Ballot: m.Ballot}, out)
	case m.Kind == "accepted" && m.Ballot == r.ballot:
		r.accepts.Add(from)
		if r.majority(r.accepts) {
			r.commit(r.best.Batch, out) // The others find out when they next ask or propose.
		}
	case m.Kind == "chosen":
		r.commit(m.Vote.Batch, out)
		r.send(from, message{Kind: "ask", Slot: r.slot()}, out)
	}
}

// commit has the store log the batch, apply it and answer its clients.
func (r *replica) commit(batch command.Batch, out *node.Effects) {
	parent := sha256.Sum256(r.store.Proof(r.store.Height()))
	r.store.Commit(store.Decided{ID: sha256.Sum256(batch), Parent: parent, Batch: batch, Proof: batch}, out)
	r.acceptor, r.proposer = acceptor{}, proposer{}
	r.wait(out)
}

func (r *replica) slot() uint64 { return r.store.Height() + 1 }

func (r *replica) majority(nodes plan.Set) bool { return nodes.Len() > r.size/2 }

func (r *replica) save(out *node.Effects) { out.Write(acceptorTable.Key(r.slot()), encode(r.acceptor)) }

// wait backs off at random, and longer as ballots rise, so that rival proposers take turns.
func (r *replica) wait(out *node.Effects) {
	out.SetTimer(0, time.Duration(10+r.Rand.IntN(100<<min(r.Promised/r.size, 4)))*time.Millisecond)
}

func (r *replica) broadcast(m message, out *node.Effects) {
	for id := range plan.ID(r.size) {
		r.send(id, m, out)
	}
}

func (r *replica) send(to plan.ID, m message, out *node.Effects) {
	if to == r.Self {
		r.receive(to, m, out)
	} else {
		out.Send(to, encode(m))
	}
}

func (r *replica) String() string {
	return fmt.Sprintf("slot %d: %+v\n%v", r.slot(), r.acceptor, r.store)
}

func encode[T message | acceptor](value T) []byte {
	data, _ := json.Marshal(value) // These types always encode.
	return data
}

// decode gives the zero value for an absent key or a garbled message.
func decode[T message | acceptor](data []byte) (value T) {
	if json.Unmarshal(data, &value) != nil {
		return *new(T)
	}
	return value
}
