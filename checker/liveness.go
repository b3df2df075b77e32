package checker

import (
	"fmt"
	"strings"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/recovery"
)

// Liveness demands that after the heal, and within the promised bound, every
// promised node gets past the highest entry that any of them had, and that no
// client waits longer than that bound for an answer. Where the final reads need
// not pass through the log, a node need only reach that entry.
var Liveness = Checker{Name: "liveness", Check: checkLiveness, Violations: waitBesideLaggards}

func checkLiveness(rec *record.Record) finding.Finding {
	tracker := recovery.NewTracker(rec.Plan, rec.Guarantee)
	i := 0
	for ; i < len(rec.Trace) && rec.Trace[i].At <= rec.Healed; i++ {
		if rec.Trace[i].Kind.IsLive() {
			tracker.Observe(&rec.Trace[i])
		}
	}
	tracker.Heal(rec.Healed)
	deadline, owed := tracker.Deadline()
	recovered := rec.Healed
	// A member that is added after the others have recovered owes progress too.
	mayOweLater := rec.Guarantee.Reconfigurable != nil
	for ; (owed || mayOweLater) && i < len(rec.Trace) && rec.Trace[i].At <= deadline; i++ {
		e := &rec.Trace[i]
		if !e.Kind.IsLive() {
			continue
		}
		if owed {
			recovered = e.At
		}
		tracker.Observe(e)
		deadline, owed = tracker.Deadline()
	}
	promised := tracker.Guarantee()
	switch {
	case promised.Progress.Len() == 0 || promised.Log == record.NoLog && !promised.ServesClients:
		return NotJudged("These faults leave no safe quorum of honest nodes, so no node has to make progress.")
	case !owed && rec.Guarantee.Log != record.StoreLog:
		return Passed("The cluster recovered within %v of the heal; the bound is %v.", Round(recovered-rec.Healed), Round(rec.Guarantee.Within))
	case !owed:
		return Passed("All %d nodes that had to make progress committed again within %v of the heal; the bound is %v.",
			promised.Progress.Len(), Round(recovered-rec.Healed), Round(rec.Guarantee.Within))
	case rec.Ended < deadline:
		f := finding.Finding{Verdict: finding.Inconclusive, Cause: "ended early", Summary: "The run ended before the cluster had recovered or its time was up."}
		if describeOverload(rec) != "" {
			return BlameMachine(rec, f)
		}
		return f
	}
	return unlessStarved(rec, stall(rec, tracker), rec.Healed, deadline)
}

// waitBesideLaggards finds a wait that the lagging nodes do not explain: a quorum has caught up, and the clients ask every node.
func waitBesideLaggards(rec *record.Record) []finding.Finding {
	f := checkLiveness(rec)
	if f.Cause != "laggard" || !rec.Guarantee.ServesClients || rec.Guarantee.Reconfigurable != nil ||
		rec.Guarantee.Progress.Len()-len(f.Nodes) < rec.Plan.Quorum.Threshold {
		return nil
	}
	finished := map[plan.ID]bool{}
	for _, e := range rec.Each(record.Point) {
		if string(e.Data) == record.FinishedPoint {
			finished[e.Actor] = true
		}
	}
	var waiting []plan.ID
	for i, client := range rec.Plan.Clients {
		id := plan.FirstClient + plan.ID(i)
		if client.Node == "" && !finished[id] && !answeredInTime(rec, id, f.At) {
			waiting = append(waiting, id)
		}
	}
	if waiting == nil {
		return nil
	}
	return []finding.Finding{{Verdict: finding.Violation, Cause: "unanswered", Nodes: waiting, At: f.At, Summary: describeWait(rec, waiting, f.At), Detail: f.Detail}}
}

// stall describes a missed deadline. It names clients only if no node lags, since that would explain their wait.
func stall(rec *record.Record, tracker *recovery.Tracker) finding.Finding {
	var owed []plan.ID
	deadline := tracker.EachOwed(func(id plan.ID) { owed = append(owed, id) })
	f := finding.Finding{Verdict: finding.Violation, Height: tracker.Target, At: deadline, Detail: finalStates(rec, tracker.Heights)}
	var names []string
	for _, id := range owed {
		if id.IsClient() == owed[0].IsClient() {
			f.Nodes = append(f.Nodes, id)
			names = append(names, rec.Plan.Name(id))
		}
	}
	who := strings.Join(names, ", ")
	within := Round(rec.Guarantee.Within)
	switch {
	case owed[0].IsClient():
		f.Cause = "unanswered"
		f.Summary = describeWait(rec, f.Nodes, deadline)
	case len(names) < tracker.Guarantee().Progress.Len():
		f.Cause = "laggard"
		f.Summary = fmt.Sprintf("%s had not caught up to height %d by %v after the heal.", who, tracker.Target, within)
	default:
		f.Cause = "stall"
		f.Summary = fmt.Sprintf("The cluster stalled: none of %s had committed height %d by %v after the heal.", who, tracker.Target, within)
	}
	relapse := describeRelapse(rec, f.Nodes, tracker.Heights, tracker.Target)
	if relapse != "" {
		f.Summary = fmt.Sprintf("%s had not caught up to height %d by %v after the heal. %s", who, tracker.Target, within, relapse)
	}
	configuration, follows := tracker.Configuration()
	if follows {
		f.Summary += fmt.Sprintf(" The last committed configuration has the %s.", configuration.Describe(rec.Plan))
	}
	if rec.Guarantee.Log != record.NoLog && len(rec.Decisions) == 0 && !Stalled(rec) {
		f.Summary += " Clients were answered, yet no node ever reported a decision; a protocol that keeps no log must say so with record.NoLog."
	}
	return f
}

func finalStates(rec *record.Record, heights []uint64) string {
	dumps := make([]string, len(heights))
	for _, e := range rec.Each(record.Dump) {
		if !e.Actor.IsClient() {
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
