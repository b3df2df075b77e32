package replay

import (
	"context"
	"fmt"
	goruntime "runtime"
	"slices"
	"sync/atomic"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/internal/process"
)

// worker plays one actor after another.
type worker struct {
	*Player
	// factory is made on demand. A step that hangs keeps the one it has.
	factory *process.NodeFactory
}

// result is where an actor's replay stopped.
type result struct {
	divergence *Divergence
	state      string
}

// play feeds the actor its steps. A step that never returns loses its goroutine
// for good; if the record says that it hung, play goes on with the actor's next restart.
func (w *worker) play(ctx context.Context, actor plan.ID, steps []step, wantState bool) (result, error) {
	end := result{state: "not started"}
	for len(steps) > 0 {
		if w.factory == nil {
			var err error
			w.factory, err = w.Program(w.Record.Plan, w.Record.Crypto)
			if err != nil {
				return result{}, err
			}
		}
		f := &feeder{Player: w.Player, factory: w.factory, actor: actor, steps: steps, wantState: wantState}
		done := make(chan result, 1)
		go func() { done <- f.run() }()
		finished, hung := f.watch(ctx, done)
		if !hung {
			return finished, ctx.Err()
		}
		w.factory = nil
		end.state = "hung"
		stuck := int(f.current.Load())
		if !steps[stuck].hung {
			end.divergence = w.diverged(steps[stuck].place, w.lines(f.recorded(nil, steps[stuck])), []string{neverReturns})
			break
		}
		steps = steps[stuck+1:]
	}
	return end, nil
}

const neverReturns = "(the step never returns)"

// feeder gives an actor its recorded inputs, on one goroutine.
type feeder struct {
	*Player
	factory   *process.NodeFactory
	actor     plan.ID
	steps     []step
	wantState bool
	// current is the step under way, and abandoned says that nobody waits for it any more.
	current   atomic.Int64
	abandoned atomic.Bool

	process *process.Process
	// want holds the recorded outputs of the current step.
	want, trace []record.Event
}

func (f *feeder) run() (end result) {
	defer f.closeProcess()
	var got []record.Event
	for i := 0; i < len(f.steps) && end.divergence == nil && !f.abandoned.Load(); i++ {
		f.current.Store(int64(i))
		// One actor's steps are spread over all pages of a long trace. On one thread, package spill would release them too late.
		if i%1024 == 1023 {
			goruntime.Gosched()
		}
		s := f.steps[i]
		in := f.Record.Trace[s.place]
		if in.Kind == record.Boot || f.process == nil {
			f.closeProcess()
			f.process = process.New(f.Record.Plan, f.factory, f.actor, f, &f.trace)
		}
		f.want = f.recorded(f.want[:0], s)
		f.trace = f.trace[:0]
		if f.wantState && i == len(f.steps)-1 {
			breakpoint(f.process, in)
		} else {
			f.process.Step(in)
		}
		got = appendOutputs(got[:0], f.trace, f.actor)
		// Timers that refire with no time passing are a hang too, though each step returns.
		wake, set := f.process.NextWake()
		if s.hung && (len(got) > 0 || !set || wake.At > in.At) {
			end.divergence = f.diverged(s.place, []string{neverReturns}, f.lines(got))
		} else if !slices.EqualFunc(f.want, got, sameEvent) {
			end.divergence = f.differs(s.place, f.want, got)
		}
	}
	if f.wantState {
		end.state = fmt.Sprint(f.process)
	}
	return end
}

func (f *feeder) closeProcess() {
	if f.process != nil {
		f.process.Close()
	}
}

// breakpoint takes the step that State was asked for, and no other, so that a debugger can stop here.
//
//go:noinline
func breakpoint(p *process.Process, in record.Event) { p.Step(in) }

func (f *feeder) recorded(outputs []record.Event, s step) []record.Event {
	return appendOutputs(outputs, f.Record.Trace[s.place:s.end()], f.actor)
}

// Read implements node.Disk with what the disk gave in the recorded step.
func (f *feeder) Read(key node.Key) []byte {
	// Reads come before a step's other outputs, so the one to answer is next in line.
	next := len(f.trace) - 1
	if next < len(f.want) && f.want[next].Kind == record.Read && f.want[next].Num == uint64(key) {
		return f.want[next].Data
	}
	return nil
}
