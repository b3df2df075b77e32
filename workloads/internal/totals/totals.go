// Package totals counts the lost, stale and duplicated writes of a history that is not linearizable.
package totals

import (
	"math"
	"sort"
	"time"

	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// key is the history of one key, in the order of the calls.
type key struct {
	// writes may have taken effect, and reads were answered.
	writes, reads []*record.Operation
	// writers lists the writes by value.
	writers map[int64][]*record.Operation
}

// study returns the fate of each write of a key, and counts the duplicated values.
type study func(k *key, healed time.Duration) (fates []fate, duplicated int)

// OfLists adds totals to the violations of a model of lists or sets. Where any write was lost, that is the
// cause, though the first counterexample be a stale read: a known stale read must not set a loss aside.
func OfLists(judge linear.Judge) linear.Judge {
	counting := with(judge, studyList)
	return func(rec *record.Record, o linear.Options) finding.Finding {
		f := counting(rec, o)
		if f.Cause == "stale read" && f.Totals != nil && f.Totals.Lost > 0 {
			f.Cause = "lost write"
		}
		return f
	}
}

// OfRegisters adds totals to the violations of a model of registers.
func OfRegisters(judge linear.Judge) linear.Judge { return with(judge, studyRegister) }

func with(judge linear.Judge, look study) linear.Judge {
	return func(rec *record.Record, o linear.Options) finding.Finding {
		f := judge(rec, o)
		if f.Verdict == finding.Violation {
			f.Totals = count(rec, look)
		}
		return f
	}
}

func byKey(history []record.Operation) map[int64]*key {
	keys := map[int64]*key{}
	for i := range history {
		op := &history[i]
		k := keys[op.Op.Key]
		if k == nil {
			k = &key{writers: map[int64][]*record.Operation{}}
			keys[op.Op.Key] = k
		}
		switch {
		case op.Op.Kind == plan.Read && op.Result.Outcome == record.OK:
			k.reads = append(k.reads, op)
		case op.Op.Kind != plan.Read && op.Result.Outcome != record.Failed:
			k.writes = append(k.writes, op)
			k.writers[op.Op.Value] = append(k.writers[op.Op.Value], op)
		}
	}
	return keys
}

// fate is what the reads that began after a write had returned say of it.
type fate struct {
	missed, missedLast bool
	// survived says that a read after the heal had it. If a later one lacks it, that member may only lag.
	survived bool
	// overwritten says that nothing showed it after the last read that missed it.
	overwritten bool
}

// studyList takes time in proportion to the elements that were read.
func studyList(k *key, healed time.Duration) (fates []fate, duplicated int) {
	fates = make([]fate, len(k.writes))
	// sightings lists for each element the reads that hold it.
	sightings := map[int64][]int{}
	repeated := map[int64]bool{}
	for r, read := range k.reads {
		times := make(map[int64]int, len(read.Result.Values))
		for _, element := range read.Result.Values {
			times[element]++
			if times[element] == 1 {
				sightings[element] = append(sightings[element], r)
			} else if times[element] > len(k.writers[element]) {
				repeated[element] = true
			}
		}
	}
	for i, write := range k.writes {
		first := k.firstReadAfter(write)
		if first == len(k.reads) {
			continue
		}
		seen := sightings[write.Op.Value]
		seen = seen[sort.SearchInts(seen, first):]
		fates[i] = fate{missed: len(seen) < len(k.reads)-first, missedLast: true}
		if len(seen) > 0 {
			last := seen[len(seen)-1]
			fates[i].missedLast = last < len(k.reads)-1
			fates[i].survived = k.reads[last].Start >= healed
		}
	}
	return fates, len(repeated)
}

// firstReadAfter returns the place of the first read that began after the write had returned, or the number of reads.
func (k *key) firstReadAfter(write *record.Operation) int {
	return sort.Search(len(k.reads), func(r int) bool { return k.reads[r].Call > write.Return })
}

// studyRegister takes a write as missed only if what the read saw was certainly there before it began.
func studyRegister(k *key, healed time.Duration) (fates []fate, duplicated int) {
	// These sum up each tail of the reads, so that a write need not look at every later read.
	oldest := make([]int, len(k.reads)+1)
	newestHealed := make([]int, len(k.reads)+1)
	oldest[len(k.reads)] = math.MaxInt
	newestHealed[len(k.reads)] = math.MinInt
	for i := len(k.reads) - 1; i >= 0; i-- {
		written := k.writtenBy(k.reads[i])
		oldest[i] = min(oldest[i+1], written)
		newestHealed[i] = newestHealed[i+1]
		if k.reads[i].Start >= healed {
			newestHealed[i] = max(newestHealed[i], written)
		}
	}
	shown := k.lastShown()
	fates = make([]fate, len(k.writes))
	for i, write := range k.writes {
		first := k.firstReadAfter(write)
		lastMiss := sort.SearchInts(oldest, write.Call) - 1
		if lastMiss < first {
			continue
		}
		witness := shown[write.Op.Value]
		fates[i] = fate{
			missed:      true,
			missedLast:  lastMiss == len(k.reads)-1,
			survived:    newestHealed[first] >= write.Call,
			overwritten: witness == nil || witness.Return < k.reads[lastMiss].Call && witness.Start < healed,
		}
	}
	return fates, 0
}

// lastShown gives for each value the last operation to return that found it in the register.
func (k *key) lastShown() map[int64]*record.Operation {
	shown := map[int64]*record.Operation{}
	note := func(value int64, op *record.Operation) {
		if shown[value] == nil || shown[value].Return < op.Return {
			shown[value] = op
		}
	}
	for _, read := range k.reads {
		if len(read.Result.Values) > 0 {
			note(read.Result.Values[0], read)
		}
	}
	for _, write := range k.writes {
		if write.Op.Kind == plan.CAS && write.Result.Outcome == record.OK {
			note(write.Op.Old, write)
		}
	}
	return shown
}

// writtenBy returns a time by which the value that a read saw was certainly in the register.
func (k *key) writtenBy(read *record.Operation) int {
	if len(read.Result.Values) == 0 {
		return math.MinInt
	}
	writers := k.writers[read.Result.Values[0]]
	if len(writers) != 1 || writers[0].Result.Outcome != record.OK {
		return math.MaxInt
	}
	return writers[0].Return
}

func count(rec *record.Record, look study) *finding.Totals {
	t := new(finding.Totals)
	var lostBy plan.Set
	for _, k := range byKey(rec.History) {
		fates, duplicated := look(k, rec.Healed)
		t.Duplicated += duplicated
		for i, write := range k.writes {
			if write.Result.Outcome != record.OK {
				continue
			}
			t.Acknowledged++
			mayHaveLasted := !fates[i].missedLast || fates[i].survived
			switch {
			case !fates[i].missed:
			case mayHaveLasted && fates[i].overwritten:
				t.Overwritten++
			case mayHaveLasted:
				t.Stale++
			default:
				if t.Lost == 0 || write.End < t.LostFrom {
					t.LostFrom = write.End
				}
				t.Lost++
				t.LostUntil = max(t.LostUntil, write.End)
				lostBy = lostBy.Union(plan.SetOf(write.AnsweredBy...))
			}
		}
	}
	if lostBy.Len() > 0 {
		t.LostBy = rec.Plan.Names(lostBy)
	}
	return t
}
