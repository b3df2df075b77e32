package reports

import (
	"slices"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// timeOfMostFaults is the last start of a fault at which no fewer were in force than at any other.
func (r *runData) timeOfMostFaults() time.Duration {
	worst := r.Ended
	most := 0
	faults, _ := truncate(r.Faults, maxFaultRows, "")
	for i := range faults {
		inForce := 0
		for j := range faults {
			if inForceAt(&faults[j], faults[i].Start) {
				inForce++
			}
		}
		if faults[i].Started && inForce >= most {
			// A fault needs a moment to show.
			worst = faults[i].Start + min(time.Millisecond, (faults[i].End-faults[i].Start)/2)
			most = inForce
		}
	}
	return worst
}

func inForceAt(f *record.Fault, at time.Duration) bool {
	return f.Started && f.Start <= at && at <= f.End
}

// clusterState is what the faults had done to the cluster at one moment.
type clusterState struct {
	at      time.Duration
	down    plan.Set
	heights []uint64
	// cut and someRounds hold, for each node, those that it could not reach.
	cut, someRounds []plan.Set
}

func (r *runData) stateAt(place int, at time.Duration) *clusterState {
	nodes := len(r.Plan.Nodes)
	state := &clusterState{at: at, down: plan.FirstN(nodes), heights: make([]uint64, nodes)}
	state.cut = make([]plan.Set, nodes)
	state.someRounds = make([]plan.Set, nodes)
	for i := range r.Trace[:place+1] {
		e := &r.Trace[i]
		switch {
		case e.Actor.IsClient():
		case e.Kind == record.Down:
			state.down.Add(e.Actor)
		case e.Kind == record.Decide:
			state.heights[e.Actor] = e.Num
		case e.Kind.IsInput():
			state.down.Remove(e.Actor)
		}
	}
	for _, cuts := range slices.Backward(r.Cuts) {
		if cuts.At > at {
			continue
		}
		for _, cut := range cuts.Links {
			into := state.cut
			if cut.SomeRounds {
				into = state.someRounds
			}
			for from := range cut.From.Intersect(plan.FirstN(nodes)).All() {
				into[from] = into[from].Union(cut.To).Without(plan.SetOf(from))
			}
		}
		break
	}
	return state
}

func (state *clusterState) describe(r *runData, id plan.ID) *networkNode {
	const labelRunes = 6
	n := &networkNode{actor: r.actor(id), Down: state.down.Has(id), Height: state.heights[id], Unreachable: r.names(state.cut[id].IDs())}
	n.Label = n.Name
	runes := []rune(n.Name)
	if len(runes) > labelRunes {
		n.Label = string(runes[:labelRunes/2]) + "…" + string(runes[len(runes)-labelRunes/2+1:])
	}
	some := state.someRounds[id].Without(state.cut[id])
	if some.Len() > 0 {
		n.Unreachable = strings.TrimPrefix(n.Unreachable+"; in some rounds "+r.names(some.IDs()), "; ")
	}
	var kinds []string
	for i := range r.Faults {
		f := &r.Faults[i]
		if inForceAt(f, state.at) && f.Targets.Has(id) {
			kinds = append(kinds, clip(string(f.Kind), maxName))
		}
	}
	n.Faults = joinFirst(slices.Compact(kinds))
	return n
}
