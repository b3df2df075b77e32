package states

import (
	"slices"
	"testing"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
)

// read takes a message for a type, a round and any payload, such as "v3a".
func read(r *Reader, trace ...record.Event) (ids []ID) {
	p := &plan.Plan{Nodes: make([]plan.Node, 3), Machine: plan.Machine{Latency: plan.Duration(time.Millisecond)}}
	label := func(m []byte) runtime.Label {
		return runtime.Label{Type: string(m[:1]), Round: uint64(m[1] - '0'), HasRound: true}
	}
	for _, v := range r.Read(&record.Record{Plan: p, Trace: trace}, label).Visits {
		ids = append(ids, v.State)
	}
	slices.Sort(ids)
	return ids
}

func send(from plan.ID, text string) record.Event {
	return record.Event{Kind: record.Send, Actor: from, Peer: 2, Data: []byte(text)}
}

func ofFamily(f family, ids []ID) []ID {
	return slices.DeleteFunc(ids, func(id ID) bool { return family(id>>hashBits) != f })
}

func TestStatesNameNoNodeAndNoRound(t *testing.T) {
	var r Reader
	wake := func(id plan.ID) record.Event { return record.Event{Kind: record.Wake, Actor: id} }
	first := read(&r, wake(0), send(0, "v3a"))
	if other := read(&r, wake(1), send(1, "v7b")); !slices.Equal(first, other) {
		t.Errorf("another node in another round gives %v, not %v", other, first)
	}
	if other := read(&r, wake(0), send(0, "p3a")); slices.Equal(first, other) {
		t.Error("another type of message gives the same states")
	}
}

func TestNearMisses(t *testing.T) {
	restart := []record.Event{{Kind: record.Write}, {Kind: record.Down}, {Kind: record.Boot, At: time.Second}}
	var r Reader
	seen := map[string][]ID{}
	for name, trace := range map[string][]record.Event{
		"the same vote again":          {send(0, "v3a"), send(0, "v3a")},
		"two votes in one round":       {send(0, "v3a"), send(0, "v3b")},
		"a vote in an earlier round":   {send(0, "v3a"), send(0, "v2a")},
		"two votes around lost writes": slices.Concat([]record.Event{send(0, "v3a")}, restart, []record.Event{send(0, "v3b")}),
	} {
		misses := ofFamily(nearMiss, read(&r, trace...))
		for other, theirs := range seen {
			if slices.Equal(misses, theirs) {
				t.Errorf("%s has the near misses of %s", name, other)
			}
		}
		seen[name] = misses
	}
}

func TestAForgeryCountsOnlyIfTheNodeActsOnIt(t *testing.T) {
	forged := send(0, "v3a")
	forged.Fault = 1
	receive := record.Event{Kind: record.Receive, Actor: 2, Data: forged.Data}
	var r Reader
	if ignored := ofFamily(disturbed, read(&r, forged, receive)); len(ignored) != 0 {
		t.Errorf("an ignored forgery gives %v", ignored)
	}
	if taken := ofFamily(disturbed, read(&r, forged, receive, record.Event{Kind: record.Write, Actor: 2})); len(taken) != 1 {
		t.Errorf("a forgery that led to a write gives %v", taken)
	}
}
