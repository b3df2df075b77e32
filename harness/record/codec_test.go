package record

import (
	"bytes"
	"testing"

	"github.com/faultline/faultline/harness/plan"
)

// FuzzEvents demands that events have one encoding, and that any of them can be described and indexed.
func FuzzEvents(f *testing.F) {
	f.Add(AppendEvents(nil, []Event{
		{Kind: Invoke, Actor: plan.FirstClient, Num: 1, Data: AppendOp(nil, plan.Op{Kind: plan.Transfer, To: 1, Value: 5})},
		{Kind: Decide, At: 5, Num: 1, Data: Entry{Batch: []byte("batch")}.Encode()},
		{Kind: Complete, Actor: plan.FirstClient, Num: 1, Data: EncodeCompletion(Result{Outcome: OK, Values: []int64{7}}, plan.SetOf(0))},
		{Kind: SetClock, Fault: 1, Data: Clock{Jump: -1, Percent: 100}.Encode()},
	}))
	p := &plan.Plan{Nodes: []plan.Node{{Name: "n1"}}, Clients: []plan.Client{{Name: "c1"}}, Faults: []plan.Fault{{}}}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		events, err := DecodeEvents(nil, encoded)
		again := AppendEvents(nil, events)
		if !bytes.HasPrefix(encoded, again) || (err == nil) != (len(again) == len(encoded)) {
			t.Fatalf("%d events, with the error %v, encode as %x", len(events), err, again)
		}
		for i := range events {
			events[i].Describe(p, func(Event) string { return "" })
		}
		if rec := (Record{Plan: p, Trace: events}); rec.Index() == nil {
			for _, o := range rec.History {
				if o.Return <= o.Call {
					t.Errorf("%+v returns before its call", o)
				}
			}
		}
	})
}
