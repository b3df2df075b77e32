package nodes

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/faultline/faultline/docker/internal/cluster"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/spill"
)

func TestJournalsAreMergedByTimeWithADropBehindTheStepOfALostMessage(t *testing.T) {
	s := &System{members: []*member{{}, {}, {}}}
	for _, e := range []record.Event{
		{At: 1, Kind: record.Boot}, {At: 1, Kind: record.Send, Peer: 1, Data: []byte("lost")},
		{At: 1, Kind: record.Send, Peer: 1, Data: []byte("heard")}, {At: 4, Kind: record.Wake},
		{At: time.Second, Kind: record.Send, Peer: 1, Data: []byte("under way")},
		{At: 1, Actor: 1, Kind: record.Boot}, {At: 3, Actor: 1, Kind: record.Receive, Data: []byte("heard")},
	} {
		s.members[e.Actor].events.Add(e)
	}
	var merged, whole spill.Trace
	if err := merge(&merged, s.journals()); err != nil {
		t.Fatal(err)
	}
	events, _ := merged.Events()
	addWithLosses(&whole, &plan.Plan{Nodes: make([]plan.Node, 3)}, events, time.Second)
	events, _ = whole.Events()
	var got []string
	for _, e := range events {
		got = append(got, fmt.Sprintf("%d %v %s", e.Actor, e.Kind, e.Data))
	}
	want := []string{"0 boot ", "0 send lost", "0 send heard", "0 drop lost", "1 boot ", "1 receive heard", "0 wake ", "0 send under way"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALongTraceOutlastsTheJournalsThatItCameFrom(t *testing.T) {
	s := &System{Env: &cluster.Env{Plan: &plan.Plan{Nodes: make([]plan.Node, 2)}}, members: []*member{{}, {}}}
	defer s.Close()
	const steps = 60
	message := func(step time.Duration) []byte { return bytes.Repeat([]byte{byte(step + 1)}, 1<<20) }
	for step := range time.Duration(steps) {
		s.members[0].events.Add(record.Event{At: step, Kind: record.Send, Peer: 1, Data: message(step)})
	}
	if err := s.joinJournals(time.Second); err != nil || !s.whole.InUse() {
		t.Fatalf("the trace is not in files, and the error is %v", err)
	}
	events, _ := s.whole.Events()
	intact := 0
	for _, e := range events {
		if bytes.Equal(e.Data, message(e.At)) {
			intact++
		}
	}
	if intact != 2*steps {
		t.Errorf("%d sends and drops are intact", intact)
	}
}

func TestACrashIsRepairedFromValuesThatHaveMovedToTheFiles(t *testing.T) {
	m := new(member)
	defer m.events.Free()
	m.events.Moved = m.writes.Share
	value := func(n int) []byte { return bytes.Repeat([]byte{byte(n)}, 1<<20) }
	const writes = 50
	for n := range writes {
		for _, e := range []record.Event{{Kind: record.Synced, Num: uint64(min(n, 1))}, {Kind: record.Write, Num: uint64(n % 5), Data: value(n)}} {
			if err := m.writes.Track(&e); err != nil {
				t.Fatal(err)
			}
			m.events.Add(e)
		}
	}
	repairs, lost := m.writes.Crash(0)
	if !m.events.InUse() || lost != 1 || len(repairs) != 1 || !bytes.Equal(repairs[0].Value, value(writes-6)) {
		t.Errorf("%d writes are lost, and %d repaired", lost, len(repairs))
	}
}
