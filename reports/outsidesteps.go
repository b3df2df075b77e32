package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/record"
)

// stepsFromOutside explains a violation where no message can be seen: by the events that
// show it, the members' starts and deaths, the leaders, the faults, and what the members logged.
func (r *runData) stepsFromOutside() []step {
	const (
		recentDecisions = 2
		recentRestarts  = 24
	)
	picked := map[int]bool{}
	for _, w := range r.involved() {
		if r.isKey(w.place) {
			picked[w.place] = true
		}
		r.pickRecent(picked, w.place, recentDecisions, func(i int) bool {
			return r.Trace[i].Actor == w.actor && r.Trace[i].Kind == record.Decide
		})
	}
	r.pickRecent(picked, max(r.place, r.placeAt(r.lastStep())), recentRestarts, func(i int) bool {
		e := &r.Trace[i]
		return e.At > 0 && (e.Kind == record.Boot || e.Kind == record.Down || e.Kind == record.Panic) || r.isNewLeader(e)
	})
	lines := r.relevantLogLines()
	for place := range lines {
		picked[place] = true
	}
	steps := newSteps(r, slices.Sorted(maps.Keys(picked)))
	for i := range steps {
		steps[i].Alike = max(0, lines[steps[i].Place]-1)
	}
	r.nameAddresses(steps)
	steps = append(r.faultSteps(), steps...)
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.At, b.At) })
	return steps
}

// lastStep is the violation's moment or, if writes were lost after it too, a little after the last: a member discards them only then.
func (r *runData) lastStep() time.Duration {
	if r.lost == nil {
		return r.at
	}
	return max(r.at, r.lost.LostUntil+time.Second)
}

// faultSteps has a row for each start and end, up to the last step, of the faults nearest to the violation, and one for the heal.
func (r *runData) faultSteps() (steps []step) {
	const maxFaults = 12
	add := func(at time.Duration, kind, text string) {
		if at <= r.lastStep() {
			steps = append(steps, step{eventRow: eventRow{At: at, Kind: kind, Text: text}, OfNemesis: true})
		}
	}
	faults := faultsByRelevance(r)
	for _, f := range faults[:min(len(faults), maxFaults)] {
		if !f.Started {
			continue
		}
		add(f.Start, "begins", fmt.Sprintf("fault %d, %s: %s (%s)", f.ID, f.Kind, f.Summary, cmp.Or(f.Evidence, "no effect")))
		if f.End > f.Start && f.End < r.Ended {
			add(f.End, "ends", fmt.Sprintf("fault %d, %s", f.ID, f.Kind))
		}
	}
	add(r.Healed, "heal", "every temporary fault is lifted")
	return steps
}
