package checker

import (
	"fmt"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/plural"
)

// Activity keeps an idle run from passing: something must have been committed
// and answered under the faults, and every one of them must have left evidence.
var Activity = Checker{Name: "activity", Check: checkActivity}

func checkActivity(rec *record.Record) finding.Finding {
	idle := func(cause, summary string) finding.Finding {
		return finding.Finding{Verdict: finding.Inconclusive, Cause: cause, Summary: summary}
	}
	if rec.Commits() == 0 && rec.Guarantee.Log != record.NoLog {
		return idle("no commit", "No honest node committed anything, so the run shows nothing.")
	}
	if !slices.ContainsFunc(rec.History, func(op record.Operation) bool { return op.Result.Outcome == record.OK }) {
		return idle("no operation", "No client operation succeeded, so the run shows nothing.")
	}
	// Writes stand in for a count of commits: reads of a store that never changes are always right.
	if rec.Guarantee.Log == record.NoLog && !slices.ContainsFunc(rec.History, wrote) {
		return idle("no write", "No write succeeded, so the run shows nothing.")
	}
	if Stalled(rec) {
		work := "operation"
		if rec.Guarantee.Log != record.StoreLog {
			work = "write"
		}
		expectsHalt := slices.ContainsFunc(rec.Plan.Faults, func(f plan.Fault) bool { return f.Expect == plan.ExpectHalt })
		// A faster machine would not have brought back a quorum that the plan takes away.
		quorumLost := !rec.Guarantee.ServesClients && rec.Guarantee.Broken == ""
		if Starved(rec, 0, rec.Healed) && !quorumLost {
			summary := "The machine was too busy for any " + work + " to succeed before the heal, so the run shows nothing."
			return BlameMachine(rec, finding.Finding{Summary: summary})
		}
		if !rec.Plan.MayStall && !expectsHalt {
			return idle("no work under faults", "No "+work+" succeeded before the heal, so the run shows only the recovery. If that is the aim, set may_stall.")
		}
	}
	// Package store answers every kind of operation. Other code may have left one out.
	if rec.Guarantee.Log != record.StoreLog && !Stalled(rec) {
		kind, tries := neverAnswered(rec)
		if tries >= manyTries {
			return idle("no "+kind, fmt.Sprintf("Every %v had an unknown outcome, in %d tries, so the run does not test that operation. The clients' log lines give the errors.", kind, tries))
		}
	}
	stuck := stuckLog(rec)
	if stuck != nil {
		return *stuck
	}
	for i, fault := range rec.Faults {
		if len(fault.Evidence) == 0 {
			f := idle("idle "+string(fault.Kind), fmt.Sprintf("Step %d (%s) had no effect.", i+1, fault.Summary))
			f.At = fault.Start
			return f
		}
	}
	work := "Operations succeeded"
	if rec.Guarantee.Log != record.NoLog {
		work = "The run committed " + plural.Of(rec.Commits(), "entry")
	}
	if len(rec.Faults) == 0 {
		return Passed("%s, and the plan has no fault.", work)
	}
	return Passed("%s, and every fault took effect.", work)
}

// stuckLog finds a log of the system's own that stopped growing while writes went on succeeding.
// A write that began after the newest entry was seen cannot be in that entry or an older one.
func stuckLog(rec *record.Record) *finding.Finding {
	const (
		// The last writes may not have reached the log that was read.
		readingLag = time.Second
		// A store may leave out a write that changes nothing.
		fewestWrites = 3
	)
	// Without a quorum to the end, nodes may have died before their last entries were read.
	if rec.Guarantee.Log != record.OwnLog || !rec.Guarantee.ServesClients {
		return nil
	}
	var newest record.Decision
	for _, d := range rec.Decisions {
		if rec.Honest(d.Node) && d.Height > newest.Height {
			newest = d
		}
	}
	missing := 0
	for _, op := range rec.History {
		if wrote(op) && op.Start > newest.At && op.End+readingLag <= rec.Ended {
			missing++
		}
	}
	if missing < fewestWrites {
		return nil
	}
	return &finding.Finding{
		Verdict: finding.Inconclusive, Cause: "stuck log", Height: newest.Height, At: newest.At, Events: []int{newest.Event},
		Summary: fmt.Sprintf("The log stayed at height %d while %d later writes succeeded, so the log checkers never saw them. Check how the node or the adapter reports its log.", newest.Height, missing),
	}
}

// manyTries without one answer, while other writes succeed, point to a mistake in the system or its adapter.
const manyTries = 20

// neverAnswered returns the kind of operation that was tried most often among those that never had a known outcome.
func neverAnswered(rec *record.Record) (kind string, tries int) {
	type count struct {
		name         string
		tried, known int
	}
	var counts []count
	for i := range rec.History {
		op := &rec.History[i]
		name := op.Op.Name()
		at := slices.IndexFunc(counts, func(c count) bool { return c.name == name })
		if at < 0 {
			at = len(counts)
			counts = append(counts, count{name: name})
		}
		counts[at].tried++
		if op.Result.Outcome != record.Unknown {
			counts[at].known++
		}
	}
	for _, c := range counts {
		if c.known == 0 && c.tried > tries {
			kind = c.name
			tries = c.tried
		}
	}
	return kind, tries
}

// wrote reports whether the operation is known to have changed the store.
func wrote(op record.Operation) bool {
	return !op.Op.IsRead() && op.Result.Outcome == record.OK
}

// Stalled reports whether no operation succeeded before the heal. Reads count only where they pass through the log.
func Stalled(rec *record.Record) bool {
	return !slices.ContainsFunc(rec.History, func(op record.Operation) bool {
		return op.Result.Outcome == record.OK && op.End <= rec.Healed && (!op.Op.IsRead() || rec.Guarantee.Log == record.StoreLog)
	})
}
