// Package replay checks a record against the code of this build. A node is a
// step function, so its recorded inputs must give its recorded outputs again,
// whichever runtime made the record.
package replay

import (
	"cmp"
	"context"
	"errors"
	goruntime "runtime"
	"slices"
	"sync"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/process"
)

// Player replays one indexed record.
type Player struct {
	Record  *record.Record
	Program process.Program
	// Message decodes the Data of a Send, Receive or Drop into one line.
	Message func(record.Event) string
}

// Verify feeds every node and client its recorded inputs, on all cores. It
// returns the earliest step whose outputs differ from the record's, or nil.
func (p *Player) Verify(ctx context.Context) (*Divergence, error) {
	journals := p.journals()
	actors := make(chan plan.ID, len(journals))
	for actor, steps := range journals {
		journals[actor] = slices.DeleteFunc(steps, func(s step) bool { return s.fatal })
		actors <- actor
	}
	close(actors)

	var (
		workers  sync.WaitGroup
		mutex    sync.Mutex
		earliest *Divergence
		failure  error
	)
	for range min(len(journals), goruntime.GOMAXPROCS(0)) {
		workers.Go(func() {
			w := &worker{Player: p}
			for actor := range actors {
				end, err := w.play(ctx, actor, journals[actor], false)
				mutex.Lock()
				if d := end.divergence; d != nil && (earliest == nil || d.Step < earliest.Step) {
					earliest = d
				}
				failure = cmp.Or(failure, err)
				mutex.Unlock()
			}
		})
	}
	workers.Wait()
	return earliest, failure
}

// State returns the actor's state after its last step at or before that place
// in the trace. If the actor diverges on the way, the state is the one it has then.
// A fatal step is taken only if it is at that very place, so that a debugger can see it end this process.
func (p *Player) State(ctx context.Context, actor plan.ID, until int) (string, *Divergence, error) {
	if !p.Record.Plan.Has(actor) {
		return "", nil, errors.New("the plan has no such node or client")
	}
	var steps []step
	for _, s := range p.journals()[actor] {
		if s.place == until || s.place < until && !s.fatal {
			steps = append(steps, s)
		}
	}
	end, err := (&worker{Player: p}).play(ctx, actor, steps, true)
	if end.divergence == nil && p.isDown(actor, until) {
		end.state = "down; before it went down:\n" + end.state
	}
	return end.state, end.divergence, err
}

// isDown reports whether the actor died after its last step, and at or before that place.
func (p *Player) isDown(actor plan.ID, place int) bool {
	trace := p.Record.Trace
	for _, e := range slices.Backward(trace[:max(0, min(place, len(trace)-1)+1)]) {
		if e.Actor == actor && (e.Kind == record.Down || e.Kind.IsInput()) {
			return e.Kind == record.Down
		}
	}
	return false
}

// step is an input of one actor, with what the record says of it. It is small, since an hour has millions.
type step struct {
	// The input is at place in the trace, and its outputs are among so many events after it.
	place   int
	outputs uint32
	hung    bool
	// fatal says that the node's whole process died in it.
	fatal bool
}

func (s step) end() int { return s.place + 1 + int(s.outputs) }

// journals splits the trace into the steps of each actor.
func (p *Player) journals() map[plan.ID][]step {
	trace := p.Record.Trace
	counts := map[plan.ID]int{}
	for i := range trace {
		if trace[i].Kind.IsInput() {
			counts[trace[i].Actor]++
		}
	}
	journals := make(map[plan.ID][]step, len(counts))
	for actor, count := range counts {
		journals[actor] = make([]step, 0, count)
	}
	for i := range trace {
		e := &trace[i]
		steps := journals[e.Actor]
		if e.Kind.IsInput() {
			journals[e.Actor] = append(steps, step{place: i})
			continue
		}
		if len(steps) == 0 {
			continue
		}
		last := &steps[len(steps)-1]
		switch {
		// A Panic with a time of its own marks a process that died outside any journalled step.
		case e.Kind == record.Panic && e.At != trace[last.place].At:
		case e.Kind.IsOutput():
			last.outputs = uint32(i - last.place)
			last.fatal = e.Kind == record.Panic && e.Num == record.FatalPanic
		case e.Kind == record.Hang:
			last.hung = last.outputs == 0 && e.At == trace[last.place].At
		}
	}
	return journals
}

// appendOutputs appends the outputs of the actor among the events.
func appendOutputs(outputs, events []record.Event, actor plan.ID) []record.Event {
	for i := range events {
		if e := &events[i]; e.Actor == actor && e.Kind.IsOutput() {
			outputs = append(outputs, *e)
		}
	}
	return outputs
}
