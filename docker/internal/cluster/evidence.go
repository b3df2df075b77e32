package cluster

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/spill"
)

// Evidence counts what the faults have done. Any goroutine may add to it.
type Evidence struct {
	mu     sync.Mutex
	counts map[control.Evidence]uint64
	acted  map[plan.FaultID]bool
}

// Add notes that a fault has acted so many more times in one way.
func (e *Evidence) Add(fault plan.FaultID, what string, times uint64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if times > 0 {
		e.counts[control.Evidence{Fault: fault, What: what}] += times
		e.acted[fault] = true
	}
}

// MarkActed is for a fault whose evidence is in the trace already.
func (e *Evidence) MarkActed(fault plan.FaultID) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.acted[fault] = true
}

// setTotals takes counts that the agents keep from the start of the run.
func (e *Evidence) setTotals(totals map[control.Evidence]uint64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for kind, count := range totals {
		if count > 0 {
			e.counts[kind] = count
			e.acted[kind.Fault] = true
		}
	}
}

func (e *Evidence) hasActed(fault plan.FaultID) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.acted[fault]
}

// addTo ends a trace with the counts.
func (e *Evidence) addTo(trace *spill.Trace, at time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	at = max(at, trace.LastAt())
	kinds := slices.SortedFunc(maps.Keys(e.counts), func(a, b control.Evidence) int {
		return cmp.Or(cmp.Compare(a.Fault, b.Fault), cmp.Compare(a.What, b.What))
	})
	for _, kind := range kinds {
		trace.Add(record.Event{Kind: record.Tally, At: at, Fault: kind.Fault, Num: e.counts[kind], Data: []byte(kind.What)})
	}
}
