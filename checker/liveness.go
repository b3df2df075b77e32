package checker

import (
	"fmt"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// Liveness demands that after the heal, and within the promised bound, every
// promised node gets past the highest entry that any of them had, and that no
// client waits longer than that bound for an answer. Where the final reads need
// not pass through the log, a node need only reach that entry.
var Liveness = Checker{Name: "liveness", Check: checkLiveness}

// Recovery follows a run's news to tell whether the cluster has recovered. The
// harness uses one to know when to stop, and the checker another to judge.
type Recovery struct {
	promise record.Promise
	heights []uint64
	// highest is the greatest height that a promised node has reported, in any life.
	highest uint64
	// answeredAt is when each client last got an answer, the heal at the earliest.
	answeredAt []time.Duration
	finished   []bool
	healed     time.Duration
	isHealed   bool
	target     uint64
}

// NewRecovery starts following a run.
func NewRecovery(p *plan.Plan, promise record.Promise) *Recovery {
	return &Recovery{
		promise: promise, heights: make([]uint64, len(p.Nodes)),
		answeredAt: make([]time.Duration, len(p.Clients)), finished: make([]bool, len(p.Clients)),
	}
}

// Hear takes one event.
func (r *Recovery) Hear(e *record.Event) {
	switch {
	case e.Kind == record.Decide && !e.Actor.IsClient():
		if r.heights[e.Actor] = e.Num; r.promise.Progress.Has(e.Actor) {
			r.highest = max(r.highest, e.Num)
		}
	case e.Kind == record.Down && !e.Actor.IsClient() && r.promise.Polled:
		// Each life's log is read anew, and may have come back empty.
		r.heights[e.Actor] = 0
	case !e.Actor.IsClient():
	case e.Kind == record.Point && string(e.Data) == record.FinishedPoint:
		r.finished[e.Actor-plan.FirstClient] = true
	case e.Kind == record.Complete && r.isHealed:
		if result, _, err := record.DecodeCompletion(e.Data); err == nil && result.Outcome != record.Unknown {
			r.answeredAt[e.Actor-plan.FirstClient] = e.At
		}
	}
}

// Heal starts the clock.
func (r *Recovery) Heal(at time.Duration) {
	r.healed, r.isHealed = at, true
	for id := range r.promise.Progress.All() {
		r.target = max(r.target, r.heights[id])
	}
	if r.promise.Polled {
		r.target = r.highest
	}
	if r.promise.Log == record.StoreLog {
		r.target++
	}
	for i := range r.answeredAt {
		r.answeredAt[i] = at
	}
}

// Owed returns the actors that still await what they were promised, and when
// the first of them will have waited too long.
func (r *Recovery) Owed() (actors []plan.ID, deadline time.Duration) {
	deadline = r.eachOwed(func(id plan.ID) { actors = append(actors, id) })
	return actors, deadline
}

// Deadline is Owed for a caller that asks after each event, and needs no list.
func (r *Recovery) Deadline() (deadline time.Duration, owed bool) {
	deadline = r.eachOwed(func(plan.ID) { owed = true })
	return deadline, owed
}

func (r *Recovery) eachOwed(visit func(plan.ID)) (deadline time.Duration) {
	since := time.Duration(1 << 62)
	for id := range r.promise.Progress.All() {
		if r.heights[id] < r.target {
			visit(id)
			since = r.healed
		}
	}
	for i, finished := range r.finished {
		if !finished && r.promise.ServesClients {
			visit(plan.FirstClient + plan.ID(i))
			since = min(since, r.answeredAt[i])
		}
	}
	return since + r.promise.Within
}

// ClientsFinished reports whether all final reads were answered.
func (r *Recovery) ClientsFinished() bool {
	for _, finished := range r.finished {
		if !finished {
			return false
		}
	}
	return true
}

func checkLiveness(rec *record.Record) finding.Finding {
	if rec.Promise.Progress.Len() == 0 || rec.Promise.Log == record.NoLog && !rec.Promise.ServesClients {
		return Passed("Liveness was not judged: under these faults no node is promised progress.")
	}
	r := NewRecovery(rec.Plan, rec.Promise)
	i := 0
	for ; i < len(rec.Trace) && rec.Trace[i].At <= rec.Healed; i++ {
		r.Hear(&rec.Trace[i])
	}
	r.Heal(rec.Healed)
	deadline, owed := r.Deadline()
	recovered := rec.Healed
	for ; owed && i < len(rec.Trace) && rec.Trace[i].At <= deadline; i++ {
		if e := &rec.Trace[i]; e.Kind.IsNews() {
			r.Hear(e)
			deadline, owed = r.Deadline()
			recovered = e.At
		}
	}
	switch {
	case !owed && rec.Promise.Log != record.StoreLog:
		return Passed("The cluster recovered within %v of the heal; the bound is %v.", Round(recovered-rec.Healed), Round(rec.Promise.Within))
	case !owed:
		return Passed("All %d promised nodes committed again within %v of the heal; the bound is %v.",
			rec.Promise.Progress.Len(), Round(recovered-rec.Healed), Round(rec.Promise.Within))
	case rec.Ended < deadline:
		return finding.Finding{Verdict: finding.Inconclusive, Cause: "ended early", Summary: "The run ended before the cluster had recovered or its time was up."}
	}
	return unlessStarved(rec, r.stall(rec), rec.Healed, deadline)
}

func (r *Recovery) stall(rec *record.Record) finding.Finding {
	owed, deadline := r.Owed()
	f := finding.Finding{Verdict: finding.Violation, Height: r.target, At: deadline, Detail: finalStates(rec, r.heights)}
	var names []string
	for _, id := range owed {
		if id.IsClient() == owed[0].IsClient() {
			f.Nodes, names = append(f.Nodes, id), append(names, rec.Plan.Name(id))
		}
	}
	who, within := strings.Join(names, ", "), Round(r.promise.Within)
	switch {
	case owed[0].IsClient():
		f.Cause, f.Summary = "unanswered", fmt.Sprintf("After the heal, %s waited %v and got no answer.", who, within)
	case len(names) < r.promise.Progress.Len():
		f.Cause, f.Summary = "laggard", fmt.Sprintf("%s had not caught up to height %d by %v after the heal.", who, r.target, within)
	default:
		f.Cause, f.Summary = "stall", fmt.Sprintf("The cluster stalled: none of %s had committed height %d by %v after the heal.", who, r.target, within)
	}
	if r.promise.Log != record.NoLog && len(rec.Decisions) == 0 && !Stalled(rec) {
		f.Summary += " Clients were answered, yet no node ever reported a decision; a protocol that keeps no log must say so with record.NoLog."
	}
	return f
}

func finalStates(rec *record.Record, heights []uint64) string {
	dumps := make([]string, len(heights))
	for i := range rec.Trace {
		if e := &rec.Trace[i]; e.Kind == record.Dump && !e.Actor.IsClient() {
			dumps[e.Actor] = strings.TrimSpace(string(e.Data))
		}
	}
	var states strings.Builder
	for id, dump := range dumps {
		if dump == "" {
			dump = "down"
		}
		fmt.Fprintf(&states, "%s (last decided %d)\n  %s\n", rec.Plan.Name(plan.ID(id)), heights[id], strings.ReplaceAll(dump, "\n", "\n  "))
	}
	return states.String()
}

// unlessStarved withdraws a finding about timing if the machine, and so not the protocol, may be to blame.
func unlessStarved(rec *record.Record, f finding.Finding, from, to time.Duration) finding.Finding {
	if Starved(rec, from, to) {
		f.Verdict, f.Cause = finding.Inconclusive, finding.Starved
		f.Summary += " The machine was too busy to blame the protocol for that."
	}
	return f
}

// Starved reports whether the machine kept an actor waiting for a tenth of the span.
func Starved(rec *record.Record, from, to time.Duration) bool {
	lags := map[plan.ID]time.Duration{}
	for i := range rec.Trace {
		if e := &rec.Trace[i]; e.Kind == record.Lag && e.At >= from && e.At-time.Duration(e.Num) <= to {
			if lags[e.Actor] += time.Duration(e.Num); lags[e.Actor] > (to-from)/10 {
				return true
			}
		}
	}
	return false
}
