package record

import (
	"slices"
	"testing"

	"github.com/faultline/faultline/harness/plan"
)

func TestEachYieldsWhatALoopWould(t *testing.T) {
	r := &Record{Plan: &plan.Plan{Nodes: make([]plan.Node, 1)}}
	for _, k := range []Kind{Boot, Send, Point, Receive, Log, Down, Point, Send} {
		r.Trace = append(r.Trace, Event{Kind: k})
	}
	check := func(when string) {
		for _, kinds := range [][]Kind{{Point}, {Down, Boot, Log}, {Send, Point}, {Panic}, nil} {
			var got, want []int
			for i, e := range r.Each(kinds...) {
				if e == &r.Trace[i] {
					got = append(got, i)
				}
			}
			for i, e := range r.Trace {
				if slices.Contains(kinds, e.Kind) {
					want = append(want, i)
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s, %v are at %v, want %v", when, kinds, got, want)
			}
		}
	}
	check("before Index")
	if err := r.Index(); err != nil {
		t.Fatal(err)
	}
	check("after Index")
	r.Trace = append(r.Trace, Event{Kind: Panic})
	check("after one more event")
}
