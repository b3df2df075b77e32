package kauricheck

import (
	"fmt"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/kauri/message"
)

// slowestRound bounds the time between two new QCs at any replica, in a view in which all vote. It reports
// false where the plan does not bound a message's delay: on a real machine, and where queues may form.
func slowestRound(rec *record.Record, c *cluster, t timers) (time.Duration, bool) {
	m := rec.Plan.Machine
	// A write may have to wait for the sync before its own.
	hop := m.Hop() + m.Sync.Std()
	// The block goes down and its votes up. The next block brings the QC down, at most an idle interval later.
	levels := time.Duration(c.levels)
	// Each internal node may wait for a child whose link a past fault still holds up.
	waits := levels * (levels - 1) / 2 * t.childWait
	return (3*levels+1)*hop + waits + t.idleInterval, rec.Runtime == "sim" && m.Uplink == 0 && m.CPU == plan.CPUCosts{}
}

// needlessViewChange finds a view that had settled, and whose timer then ran out though no fault was in force.
// A view has settled once every member has voted for one block, and the leader has made its QC.
func needlessViewChange(rec *record.Record, c *cluster) (finding.Finding, bool) {
	t, known := timersOf(rec.Plan)
	round, bounded := slowestRound(rec, c, t)
	if !known || !bounded || t.base <= round || rec.Guarantee.Byzantine.Len() > 0 {
		return finding.Finding{}, false
	}
	views := make([]uint64, c.members)
	var givenUp uint64
	// The members in voters have voted for the block, which was proposed at that time.
	var block message.Rank
	var proposed time.Duration
	var voters plan.Set
	certified := false
	for i, e := range rec.Each(record.Point) {
		if e.Actor.IsClient() {
			continue
		}
		rank := message.Rank{View: views[e.Actor], Height: e.Num}
		settled := certified && voters.Len() == c.members && block.View > givenUp
		switch string(e.Data) {
		case "view":
			views[e.Actor] = e.Num
		case "propose":
			if rank.View > block.View || e.At > proposed+round && !settled || !isCalm(rec, proposed, e.At) {
				block = rank
				proposed = e.At
				voters = nil
				certified = false
			}
		case "vote":
			if rank == block {
				voters.Add(e.Actor)
			}
		case "qc":
			certified = certified || rank == block
		case "censorship":
			givenUp = max(givenUp, rank.View)
		case "timeout":
			if settled && rank.View == block.View && !c.limitsBlocks(rank.View) && e.At > proposed+2*round && isCalm(rec, proposed, e.At) {
				return finding.Finding{
					Verdict: finding.Violation, Cause: "needless view change", Nodes: []plan.ID{e.Actor}, At: e.At, Events: []int{i},
					Summary: fmt.Sprintf("%s gave view %d up, though all had voted in it since the last fault; a round takes at most %v, and the timer is %v.",
						rec.Plan.Name(e.Actor), rank.View, round, t.base),
				}, true
			}
			givenUp = max(givenUp, rank.View)
		}
	}
	return finding.Finding{}, false
}

// isCalm reports whether no fault was in force in the span. One that was moved or waited for a point counts from its planned time.
func isCalm(rec *record.Record, from, to time.Duration) bool {
	for i, f := range rec.Faults {
		if min(f.Start, rec.Plan.Faults[i].At.Std()) <= to && f.End >= from {
			return false
		}
	}
	return true
}
