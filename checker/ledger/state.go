package ledger

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/workloads"
)

// State demands that honest nodes report one state hash at each height, and that
// it is the hash which the log gives. The second part catches a mistake that all
// nodes make alike, and needs the log of package store. With that log, each reply of an
// honest node must also be the one that the log gives.
func State(w *workloads.Workload) checker.Checker {
	machine := w.Replay
	if machine == nil {
		machine = w.Apply
	}
	return checker.Searching("state", plan.Log, func(rec *record.Record, stopsAt func(finding.Finding) bool) finding.Finding {
		return checkState(rec, machine, stopsAt)
	})
}

func checkState(rec *record.Record, machine command.StateMachine, stopsAt func(finding.Finding) bool) finding.Finding {
	log, forkedAt := sharedLog(rec)
	var replayed []uint64
	replica := newStore(machine)
	if rec.Guarantee.Log.HoldsCommands() {
		replayed = replay(log, forkedAt, replica)
	}
	// wrong holds each decision at which a node's state goes wrong, and since the height from which it has stayed so, or 0.
	var wrong []*record.Decision
	since := make([]uint64, len(rec.Plan.Nodes))
	compared := 0
	for i := range rec.Decisions {
		d := &rec.Decisions[i]
		if !rec.Honest(d.Node) || d.Height >= forkedAt {
			continue
		}
		want := log[d.Height].State
		if d.Height < uint64(len(replayed)) {
			want = replayed[d.Height]
		}
		compared++
		switch {
		case d.State == want:
			since[d.Node] = 0
		case since[d.Node] == 0 || d.Height < since[d.Node]:
			since[d.Node] = d.Height
			wrong = append(wrong, d)
		}
	}
	slices.SortStableFunc(wrong, func(a, b *record.Decision) int { return cmp.Compare(a.Height, b.Height) })
	for _, d := range wrong {
		f := explainState(rec, d, replayed)
		if stopsAt(f) {
			return f
		}
	}
	for f := range wrongReplies(rec, replica.answers) {
		if stopsAt(f) {
			return f
		}
	}
	switch {
	case compared == 0:
		return checker.NotApplicable("No honest node decided an entry that the others could agree with.")
	case forkedAt != math.MaxUint64:
		return checker.Passed("%d state hashes below the fork at height %d agree; those above cannot.", compared, forkedAt)
	case replayed == nil && !slices.ContainsFunc(rec.Decisions, func(d record.Decision) bool { return d.State != 0 }):
		return checker.NotApplicable("No entry holds the hash of a state.")
	case replayed == nil:
		return checker.Passed("%d state hashes of honest nodes agree.", compared)
	}
	return checker.Passed("%d state hashes of honest nodes agree, and match a replay of %d entries.", compared, len(replayed)-1)
}

// sharedLog returns the first honest decision of each height, and the lowest
// height at which two differ. From there on states may differ with good reason.
func sharedLog(rec *record.Record) (log map[uint64]*record.Decision, forkedAt uint64) {
	log = map[uint64]*record.Decision{}
	forkedAt = math.MaxUint64
	for i := range rec.Decisions {
		d := &rec.Decisions[i]
		first := log[d.Height]
		switch {
		case !rec.Honest(d.Node):
		case first == nil:
			log[d.Height] = d
		case first.ID != d.ID || !bytes.Equal(first.Batch, d.Batch):
			forkedAt = min(forkedAt, d.Height)
		}
	}
	return log, forkedAt
}

// replay returns the state hash by height, from 0. It stops at a height that
// nobody reported, as when a node crashes between its write and its report,
// and at an operation that the workload does not have, which Validity reports.
func replay(log map[uint64]*record.Decision, end uint64, s *store) []uint64 {
	hashes := make([]uint64, 1, len(log)+1)
	for height := uint64(1); height < end && log[height] != nil; height++ {
		if !s.execute(height, log[height].Batch) {
			break
		}
		hashes = append(hashes, s.hash)
	}
	return hashes
}

func explainState(rec *record.Record, wrong *record.Decision, replayed []uint64) finding.Finding {
	f := violation("state does not follow from the log", wrong)
	f.Summary = fmt.Sprintf("After height %d %s has the state %016x", wrong.Height, rec.Plan.Name(wrong.Node), wrong.State)
	for i := range rec.Decisions {
		d := &rec.Decisions[i]
		if rec.Honest(d.Node) && d.Height == wrong.Height && d.State != wrong.State {
			summary := fmt.Sprintf("%s, but %s has %016x from the same log", f.Summary, rec.Plan.Name(d.Node), d.State)
			f = violation("states differ", wrong, d)
			f.Summary = summary
			break
		}
	}
	if wrong.Height < uint64(len(replayed)) {
		f.Summary += fmt.Sprintf("; a replay of the log gives %016x", replayed[wrong.Height])
	}
	f.Summary += "."
	if rec.Guarantee.Log.HoldsCommands() {
		f.Detail = fmt.Sprintf("Height %d holds %v", wrong.Height, command.Batch(wrong.Batch))
	}
	return f
}
