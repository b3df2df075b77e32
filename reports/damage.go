package reports

import (
	"slices"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// worstMoment is the last start of a fault at which no fewer were in force than at any other.
func (s *scene) worstMoment() time.Duration {
	worst, most := s.Ended, 0
	faults, _ := first(s.Faults, maxFaultRows, "")
	for i := range faults {
		inForce := 0
		for j := range faults {
			if inForceAt(&faults[j], faults[i].Start) {
				inForce++
			}
		}
		if faults[i].Started && inForce >= most {
			// A fault needs a moment to show.
			worst, most = faults[i].Start+min(time.Millisecond, (faults[i].End-faults[i].Start)/2), inForce
		}
	}
	return worst
}

func inForceAt(f *record.Fault, at time.Duration) bool {
	return f.Started && f.Start <= at && at <= f.End
}

// damage is what the faults had done to the cluster at one moment.
type damage struct {
	at      time.Duration
	down    plan.Set
	heights []uint64
	// cut and someRounds hold, for each node, those that it could not reach.
	cut, someRounds []plan.Set
}

func (s *scene) damageAt(place int, at time.Duration) *damage {
	nodes := len(s.Plan.Nodes)
	d := &damage{at: at, down: plan.FirstN(nodes), heights: make([]uint64, nodes)}
	d.cut, d.someRounds = make([]plan.Set, nodes), make([]plan.Set, nodes)
	for i := range s.Trace[:place+1] {
		switch e := &s.Trace[i]; {
		case e.Actor.IsClient():
		case e.Kind == record.Down:
			d.down.Add(e.Actor)
		case e.Kind == record.Decide:
			d.heights[e.Actor] = e.Num
		case e.Kind.IsInput():
			d.down.Remove(e.Actor)
		}
	}
	for _, cuts := range slices.Backward(s.Cuts) {
		if cuts.At > at {
			continue
		}
		for _, cut := range cuts.Links {
			into := map[bool][]plan.Set{false: d.cut, true: d.someRounds}[cut.SomeRounds]
			for from := range cut.From.Intersect(plan.FirstN(nodes)).All() {
				into[from] = into[from].Union(cut.To).Without(plan.SetOf(from))
			}
		}
		break
	}
	return d
}

func (d *damage) describe(s *scene, id plan.ID) *networkNode {
	const labelRunes = 6
	n := &networkNode{actor: s.actor(id), Down: d.down.Has(id), Height: d.heights[id], Unreachable: s.names(d.cut[id].IDs())}
	if n.Label = n.Name; len([]rune(n.Name)) > labelRunes {
		runes := []rune(n.Name)
		n.Label = string(runes[:labelRunes/2]) + "…" + string(runes[len(runes)-labelRunes/2+1:])
	}
	if some := d.someRounds[id].Without(d.cut[id]); some.Len() > 0 {
		n.Unreachable = strings.TrimPrefix(n.Unreachable+"; in some rounds "+s.names(some.IDs()), "; ")
	}
	var kinds []string
	for i := range s.Faults {
		if f := &s.Faults[i]; inForceAt(f, d.at) && f.Targets.Has(id) {
			kinds = append(kinds, clip(string(f.Kind), maxName))
		}
	}
	n.Faults = list(slices.Compact(kinds))
	return n
}
