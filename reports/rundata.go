package reports

import (
	"fmt"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// runData is a record and the place in it that every view centres on.
type runData struct {
	*record.Record
	describe func(record.Event) string
	// violation is the first one, which is the worst, or nil. Without it the fields below are zero.
	violation *finding.Finding
	// keys are the places in the trace that show the violation, in order.
	keys []int
	// located says that the violation has a moment: the time at, and the place in the trace.
	located bool
	at      time.Duration
	place   int
	// lost is nil unless that violation is one with lost writes.
	lost *finding.Totals
}

func newRunData(in Input) (*runData, error) {
	r := &runData{Record: in.Record, describe: in.Describe}
	for i := range in.Run.Findings {
		f := &in.Run.Findings[i]
		if outOfRange(f.Events, len(r.Trace)) || outOfRange(f.Operations, len(r.History)) {
			return nil, fmt.Errorf("the %s finding cites an event or an operation that the record lacks", f.Checker)
		}
		if r.violation == nil && f.Verdict == finding.Violation {
			r.violation = f
		}
	}
	if r.violation != nil && r.violation.Totals != nil && r.violation.Totals.Lost > 0 {
		r.lost = r.violation.Totals
	}
	if r.violation != nil && len(r.Trace) > 0 {
		r.locate(r.violation)
	}
	return r, nil
}

func outOfRange(places []int, length int) bool {
	return slices.ContainsFunc(places, func(i int) bool { return i < 0 || i >= length })
}

func (r *runData) locate(f *finding.Finding) {
	r.keys = slices.Clone(f.Events)
	for _, i := range f.Operations {
		r.keys = append(r.keys, r.History[i].Call)
		end := r.History[i].Return
		if end < len(r.Trace) {
			r.keys = append(r.keys, end)
		}
	}
	for _, d := range r.branchPoints(f) {
		if slices.Contains(f.Nodes, d.Node) {
			r.keys = append(r.keys, d.Event)
		}
	}
	slices.Sort(r.keys)
	r.keys = slices.Compact(r.keys)

	r.at = f.At
	r.located = f.At > 0 || len(r.keys) > 0
	if r.at == 0 && r.located {
		r.at = r.Trace[r.keys[len(r.keys)-1]].At
	}
	for _, key := range slices.Backward(r.keys) {
		if r.Trace[key].At == r.at {
			r.place = key
			return
		}
	}
	r.place = r.placeAt(r.at)
}

// placeAt returns the last place in the trace that is no later than the moment.
func (r *runData) placeAt(at time.Duration) (place int) {
	for i := range r.Trace {
		if r.Trace[i].At <= at {
			place = i
		}
	}
	return place
}

func (r *runData) isKey(place int) bool {
	_, found := slices.BinarySearch(r.keys, place)
	return found
}

func (r *runData) blamed(id plan.ID) bool {
	return r.violation != nil && slices.Contains(r.violation.Nodes, id)
}

// nodesByRelevance orders the nodes so that a bound keeps those that matter most.
func (r *runData) nodesByRelevance() []plan.ID {
	var targets plan.Set
	for i := range r.Faults {
		targets = targets.Union(r.Faults[i].Targets)
	}
	rank := func(id plan.ID) int {
		switch {
		case r.blamed(id):
			return 0
		case r.Guarantee.Byzantine.Has(id):
			return 1
		case targets.Has(id):
			return 2
		}
		return 3
	}
	nodes := plan.FirstN(len(r.Plan.Nodes)).IDs()
	slices.SortStableFunc(nodes, func(a, b plan.ID) int { return rank(a) - rank(b) })
	return nodes
}

// actor is how every view names a node or a client.
type actor struct {
	Name              string
	Byzantine, Blamed bool
}

func (r *runData) actor(id plan.ID) actor {
	return actor{Name: r.name(id), Byzantine: r.Guarantee.Byzantine.Has(id), Blamed: r.blamed(id)}
}

func (r *runData) name(id plan.ID) string { return clip(r.Plan.Name(id), maxName) }

func (r *runData) names(ids []plan.ID) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = r.name(id)
	}
	return joinFirst(names)
}
