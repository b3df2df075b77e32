package spill

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/faultline/faultline/harness/record"
	faultruntime "github.com/faultline/faultline/harness/runtime"
)

// nthEvent has no Data, or a message that three events share. One is larger than a mapping.
func nthEvent(n int) record.Event {
	e := record.Event{Kind: record.Send, At: time.Duration(n), Num: uint64(n), Actor: 1, Peer: 2, Fault: 3}
	switch {
	case n == 70_001:
		e.Data = bytes.Repeat([]byte("large"), 14<<20)
	case n%4 != 0:
		e.Data = fmt.Appendf(nil, "message %d", n/4)
	}
	return e
}

func longTrace(t *testing.T, events int) *Trace {
	t.Setenv("TMPDIR", t.TempDir())
	trace := new(Trace)
	t.Cleanup(trace.Free)
	for n := range events {
		trace.Add(nthEvent(n))
	}
	return trace
}

func liveHeap() uint64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func TestALongTraceComesBackWholeAndLeavesTheHeap(t *testing.T) {
	const count = 1_000_000
	events, err := longTrace(t, count).Events()
	if err != nil || len(events) != count {
		t.Fatalf("got %d events and the error %v", len(events), err)
	}
	if heap := liveHeap(); heap > 16<<20 {
		t.Errorf("the heap holds %d bytes", heap)
	}
	for n, got := range events {
		want := nthEvent(n)
		same := got.Kind == want.Kind && got.At == want.At && got.Num == want.Num && got.Actor == 1 && got.Peer == 2 && got.Fault == 3
		if !same || !bytes.Equal(got.Data, want.Data) || cap(got.Data) != len(got.Data) {
			t.Fatalf("event %d is %.100s", n, fmt.Sprint(got))
		}
	}
	if names, _ := os.ReadDir(os.Getenv("TMPDIR")); len(names) > 0 {
		t.Errorf("a killed process would leave %v behind", names)
	}
}

func TestAShortTraceNeedsNoFile(t *testing.T) {
	if longTrace(t, 50_000).InUse() {
		t.Error("it has files")
	}
}

func TestAMessageCanStillBeTouchedAfterFree(t *testing.T) {
	var files Files
	events, err := files.Join(files.Spill([]record.Event{nthEvent(1)}))
	if err != nil {
		t.Fatal(err)
	}
	data := events[0].Data
	files.Free()
	if slices.Max(data) != 0 {
		t.Errorf("the file still holds %q", data)
	}
}

func TestAFailedWriteStopsTheRunAndIsAnError(t *testing.T) {
	var files Files
	defer files.Free()
	files.Spill([]record.Event{nthEvent(1)})
	if err := errors.Join(files.CheckDisk(-1<<40), files.data.Close()); err != nil {
		t.Fatal(err)
	}
	if _, stops := errors.AsType[faultruntime.OutgrownError](files.CheckDisk(1 << 60)); !stops {
		t.Error("the disk has room for an exbibyte")
	}
	files.Spill([]record.Event{nthEvent(2)})
	_, err := files.Join(nil)
	if files.CheckDisk(-1<<40) == nil || err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("got the error %v", err)
	}
}

func TestAWorkerKnowsTheMachinesMemory(t *testing.T) {
	t.Setenv("HOST_PROC", os.DevNull)
	if got := Affordable(); got < 1<<20 || got > 1<<44 {
		t.Errorf("a run may keep %d bytes", got)
	}
}
