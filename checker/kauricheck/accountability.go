package kauricheck

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/kauri/message"
)

// Accountability names, after a fork, each member whose own signatures show that it
// broke a voting rule. It goes by those alone, and not by who the plan made faulty.
var Accountability = checker.Checker{Name: "accountability", Check: checkAccountability}

// endorsement is a member's signature on a block, as a vote or as its leader.
type endorsement struct {
	block message.Ref
	// event is the place in the trace of a message that holds the signature.
	event int
}

// proof is two endorsements that no correct replica would both have made.
type proof struct {
	first, second endorsement
	why           string
}

func checkAccountability(rec *record.Record) finding.Finding {
	fork := firstFork(rec)
	if fork == nil {
		return checker.NotApplicable("The log did not fork, so there are no culprits to name.")
	}
	f := finding.Finding{Verdict: finding.Violation, Height: fork.Height, At: fork.At}
	index := newBlockIndex(rec)
	var names, lines []string
	for id, signed := range index.endorsements(rec.Trace) {
		p, found := index.findProof(signed)
		if found {
			name := rec.Plan.Name(plan.ID(id))
			f.Nodes = append(f.Nodes, plan.ID(id))
			f.Events = append(f.Events, p.first.event, p.second.event)
			names = append(names, name)
			lines = append(lines, fmt.Sprintf("%s signed %v and %v: %s\n", name, p.first.block, p.second.block, p.why))
		}
	}
	if len(names) == 0 {
		f.Cause = "no proof"
		f.Summary = "The log forked, but the record holds no conflicting signatures, so nobody is accused."
		return f
	}
	f.Cause = "culprits"
	f.Detail = strings.Join(lines, "")
	f.Summary = fmt.Sprintf("The log forked, and their own signatures on conflicting blocks convict %s.", strings.Join(names, ", "))
	return f
}

func firstFork(rec *record.Record) *record.Decision {
	decided := make(map[uint64]*record.Hash, len(rec.Decisions)/len(rec.Plan.Nodes))
	for i := range rec.Decisions {
		d := &rec.Decisions[i]
		switch {
		case !rec.Honest(d.Node):
		case decided[d.Height] == nil:
			decided[d.Height] = &d.ID
		case *decided[d.Height] != d.ID:
			return d
		}
	}
	for _, e := range rec.Each(record.Point) {
		if isHalt(e) && rec.Honest(e.Actor) {
			return &record.Decision{Entry: record.Entry{Height: e.Num}, At: e.At}
		}
	}
	return nil
}

// endorsements lists what each member has verifiably signed, by rank. An aggregate
// that verifies binds each of its signers.
func (a *blockIndex) endorsements(trace []record.Event) [][]endorsement {
	found := make([]map[message.Ref]endorsement, a.members)
	for id := range found {
		found[id] = map[message.Ref]endorsement{}
	}
	done := map[string]bool{}
	for i := range trace {
		e := &trace[i]
		if !betweenReplicas(e) || done[string(e.Data)] {
			continue
		}
		done[string(e.Data)] = true
		for _, signed := range a.signedIn(a.read(e.Data)) {
			for id := range signed.Signers.All() {
				_, known := found[id][signed.Block]
				if !known {
					found[id][signed.Block] = endorsement{block: signed.Block, event: i}
				}
			}
		}
	}
	lists := make([][]endorsement, a.members)
	for id := range lists {
		lists[id] = slices.SortedFunc(maps.Values(found[id]), func(x, y endorsement) int {
			return cmp.Or(cmp.Compare(x.block.View, y.block.View), cmp.Compare(x.block.Height, y.block.Height),
				slices.Compare(x.block.Hash[:], y.block.Hash[:]))
		})
	}
	return lists
}

func (a *blockIndex) signedIn(r *messageFacts) []*message.QC {
	votes := (*message.QC)(&r.Votes)
	switch {
	case r.Kind == message.VotesKind && a.validVotes(*votes):
		return append(r.qcs, votes)
	case r.Kind == message.ProposalKind && r.verified:
		b := r.Proposal.Block
		return append(r.qcs, &message.QC{Block: b.Ref, Aggregate: message.Single(a.leader(b.View), b.Signature)})
	}
	return r.qcs
}

// findProof prefers two branches of one view, which need the fewest blocks to see, to a broken lock.
func (a *blockIndex) findProof(signed []endorsement) (proof, bool) {
	for i := 1; i < len(signed); i++ {
		first := signed[i-1]
		second := signed[i]
		if first.block.View == second.block.View && onRivalBranches(a.named(first.block), a.named(second.block)) {
			return proof{first: first, second: second, why: "they lie on two branches of one view"}, true
		}
	}
	var lock message.Ref
	var locker endorsement
	for _, e := range signed {
		b := a.named(e.block)
		if b.content == nil || b.content.Ref != e.block {
			continue
		}
		if e.block.Above(locker.block.Rank) && b.breaksLock(lock) {
			return proof{first: locker, second: e, why: fmt.Sprintf("the first locked it on %v, which the second ignores", lock)}, true
		}
		raised := b.lock()
		if raised.Above(lock.Rank) {
			lock = raised
			locker = e
		}
	}
	return proof{}, false
}
