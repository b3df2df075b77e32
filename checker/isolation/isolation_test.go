package isolation

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/faultline/faultline/harness/record"
)

// parse reads transactions like "a+1 b=1,2 | b= fail", which write with + and read with =.
// They overlap in time, but those that ";" separates follow one another. A first word like "p1" names the process.
func parse(registers bool, text string) *History {
	h := newHistory(registers)
	for phase, concurrent := range strings.Split(text, ";") {
		for txn := range strings.SplitSeq(concurrent, "|") {
			t := Txn{Outcome: record.OK, Process: -len(h.Txns) - 1, Call: 2 * phase, Return: 2*phase + 1}
			for word := range strings.FieldsSeq(txn) {
				parseWord(&t, word)
			}
			h.Txns = append(h.Txns, t)
		}
	}
	return h
}

func parseWord(t *Txn, word string) {
	var numbers []int64
	for number := range strings.SplitSeq(word[2:], ",") {
		n, err := strconv.ParseInt(number, 10, 64)
		if err == nil {
			numbers = append(numbers, n)
		}
	}
	switch {
	case word == "fail":
		t.Outcome = record.Failed
	case word == "info":
		t.Outcome = record.Unknown
	case word[0] == 'p':
		t.Process = int(word[1] - '0')
	case word[1] == '+':
		t.Steps = append(t.Steps, Step{Key: int32(word[0] - 'a'), Write: true, Value: numbers[0]})
	default:
		t.Steps = append(t.Steps, Step{Key: int32(word[0] - 'a'), Seen: numbers})
	}
}

func TestEachAnomalyBreaksItsLevelAndNoWeakerOne(t *testing.T) {
	for _, c := range []struct {
		history   string
		registers bool
		// weakest is the weakest level that it breaks, and want the anomalies there.
		weakest Level
		want    string
	}{
		{history: "a+1 b+2 | a+3 b+4 | a=1,3 | b=4,2", weakest: ReadCommitted, want: "G0"},
		{history: "a+1 fail | a=1", weakest: ReadCommitted, want: "G1a"},
		{history: "a+1 fail | a+2 | a=1,2", weakest: ReadCommitted, want: "G1a dirty-update"},
		{history: "a+1 a+2 | a=1", weakest: ReadCommitted, want: "G1b"},
		{history: "a+1 b=2 | b+2 a=1", weakest: ReadCommitted, want: "G1c"},
		{history: "a+1 | a=1,1", weakest: ReadCommitted, want: "duplicate-elements"},
		{history: "a+1 | a+2 | a=1 | a=2", weakest: ReadCommitted, want: "incompatible-order"},
		{history: "a+1 a+2 | a=2", weakest: ReadCommitted, want: "incompatible-order"},
		{history: "a=7", weakest: ReadCommitted, want: "garbage-read"},
		{history: "a=1 a+1", weakest: ReadCommitted, want: "future-read"},
		{history: "a+1 a=", weakest: ReadCommitted, want: "internal"},
		{history: "a+1 | a= a=1", weakest: SnapshotIsolation, want: "internal G-single"},
		{history: "a+1 b+2 | a=1 b=", weakest: SnapshotIsolation, want: "G-single"},
		{history: "a+1 b+2 info | a=1 b=", weakest: SnapshotIsolation, want: "G-single"},
		{history: "a+1 | b+2 | a=1 b= | a= b=2", weakest: SnapshotIsolation, want: "G-nonadjacent"},
		{history: "a= a+1 | a= a+2", weakest: SnapshotIsolation, want: "lost-update"},
		{history: "a= b+1 c+2 | b= a+3 c+4", weakest: SnapshotIsolation, want: "G-single"},
		{history: "a= b+1 | b= a+2", weakest: Serializable, want: "G2-item"},
		{history: "p1_ a+1 ; p1_ a=", weakest: StrictSerializable, want: "G-single-process"},
		{history: "a+1 ; b+2 ; a=", weakest: StrictSerializable, want: "G-single-realtime"},
		{history: "p1_ a+1 ; p1_ b+1 ; p2_ b=1 ; p2_ c+1 ; p3_ c=1 ; p3_ a=", weakest: StrictSerializable, want: "G-single-realtime G-single-process"},
		{history: "a+1 ; a+2 ; a=2,1", weakest: StrictSerializable, want: "G0-realtime"},
		{history: "a=1 ; a+1 info", weakest: StrictSerializable, want: "G1c-realtime"},
		{history: "a+1 info ; a= ; a=1"},
		{history: "a+1 ; a=", registers: true, weakest: StrictSerializable, want: "G-single-realtime"},
		{history: "a+1 ; a+2 ; a=1", registers: true, weakest: StrictSerializable, want: "G-single-realtime"},
		{history: "a+1 b+2 | a+3 b+4 | a=1 b=4", registers: true, weakest: SnapshotIsolation, want: "G-single"},
	} {
		broken := c.weakest != ""
		for _, level := range Levels() {
			got, err := Check(parse(c.registers, c.history), level)
			var names []string
			for _, anomaly := range got.Anomalies {
				names = append(names, anomaly.Name)
			}
			if err != nil || broken != (len(names) > 0) || level == c.weakest && strings.Join(names, " ") != c.want {
				t.Errorf("%q at %s: got %v (%v)", c.history, level, names, err)
			}
			broken = broken && level != c.weakest
		}
	}
}

func TestEachEdgeOfAShortestCycleHasItsReason(t *testing.T) {
	got, _ := Check(parse(false, "a+1 ; a=1 b+2 ; b=2 c+3 ; c=3 a="), Serializable)
	want := []Anomaly{{
		Name: "G-single", Txns: []int{0, 1, 2, 3},
		Summary: "Each of T1, T2, T3 and T4 must precede the next, and the last must precede the first.",
		Cycles: [][]Dependency{{
			{0, 1, "wr", "T1 appended 1 to k0, and T2 read that."},
			{1, 2, "wr", "T2 appended 2 to k1, and T3 read that."},
			{2, 3, "wr", "T3 appended 3 to k2, and T4 read that."},
			{3, 0, "rw", "T4 read k0 as [], and so missed the 1 that T1 appended."},
		}},
	}}
	if diff := cmp.Diff(want, got.Anomalies); diff != "" {
		t.Error(diff)
	}
}

func TestAValueWrittenTwiceIsRefused(t *testing.T) {
	_, err := Check(parse(false, "a+1 | b+1 | a+1"), Serializable)
	repeated, ok := errors.AsType[*RepeatedWriteError](err)
	if !ok || repeated.First != 0 || repeated.Second != 2 {
		t.Errorf("got %v", err)
	}
}

func largeHistory(txns int, registers, snapshots bool) *History {
	d := database{
		Rand: rand.New(rand.NewPCG(uint64(txns), 2)), registers: registers, snapshots: snapshots,
		clients: 20, activeKeys: 10, writesPerKey: 32, unknownPercent: 2,
	}
	return d.history(txns)
}

// forgetAWrite makes a late transaction read an early key as empty, which closes one long cycle.
func forgetAWrite(h *History) {
	late := len(h.Txns) * 9 / 10
	for h.Txns[late].Outcome != record.OK {
		late++
	}
	h.Txns[late].Steps = append(h.Txns[late].Steps, Step{Key: h.Txns[len(h.Txns)/10].Steps[0].Key})
}

func TestLargeHistories(t *testing.T) {
	for _, registers := range []bool{false, true} {
		for level, snapshots := range map[Level]bool{StrictSerializable: false, Serializable: false, SnapshotIsolation: true} {
			got, err := Check(largeHistory(5000, registers, snapshots), level)
			if err != nil || got.Undecided || len(got.Anomalies) > 0 {
				t.Errorf("registers=%v at %s: %+v (%v)", registers, level, got, err)
			}
		}
		h := largeHistory(5000, registers, false)
		forgetAWrite(h)
		got, _ := Check(h, StrictSerializable)
		if len(got.Anomalies) == 0 {
			t.Errorf("registers=%v: a stale read passes", registers)
		}
	}
}

func TestALongHistoryOfRegistersIsSolvedInParts(t *testing.T) {
	h := largeHistory(partSize+1000, true, false)
	got, err := Check(h, StrictSerializable)
	if err != nil || got.Undecided || len(got.Anomalies) > 0 {
		t.Fatalf("%+v (%v)", got, err)
	}
	// A read of a value from the first part, long after it was replaced, is in neither part.
	old := slices.IndexFunc(h.Txns, func(txn Txn) bool { return txn.Outcome == record.OK && len(txn.Steps) == 1 && txn.Steps[0].Write })
	written := h.Txns[old].Steps[0]
	last := h.Txns[len(h.Txns)-1].Return + 1000
	h.Txns = append(h.Txns, Txn{Process: -1, Call: last, Return: last + 1, Outcome: record.OK, Steps: []Step{{Key: written.Key, Seen: []int64{written.Value}}}})
	got, _ = Check(h, StrictSerializable)
	if len(got.Anomalies) == 0 {
		t.Errorf("a stale read across two parts gives %+v", got)
	}
}

func BenchmarkCheck(b *testing.B) {
	for _, c := range []struct {
		name                       string
		level                      Level
		registers, snapshots, fail bool
	}{
		{name: "valid", level: StrictSerializable},
		{name: "cycle", level: StrictSerializable, fail: true},
		{name: "snapshots", level: SnapshotIsolation, snapshots: true},
		{name: "registers", level: StrictSerializable, registers: true},
		{name: "registers-serializable", level: Serializable, registers: true},
		{name: "registers-snapshots", level: SnapshotIsolation, registers: true, snapshots: true},
	} {
		for _, txns := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprint(c.name, "/", txns), func(b *testing.B) {
				h := largeHistory(txns, c.registers, c.snapshots)
				if c.fail {
					forgetAWrite(h)
				}
				for b.Loop() {
					got, err := Check(h, c.level)
					if err != nil || got.Undecided || c.fail != (len(got.Anomalies) > 0) {
						b.Fatal(got, err)
					}
				}
			})
		}
	}
}
