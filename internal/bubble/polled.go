package bubble

import (
	"bytes"
	"errors"
	"regexp"
	"runtime/pprof"
	"testing"
	"testing/synctest"
	"time"
)

// ErrStalled is no fault of the node's: package synctest stops its clock while a goroutine waits in such a way.
var ErrStalled = errors.New(`a goroutine waits for a mutex, or for a channel made outside its node, which only a program built with "faultline overlay" can simulate`)

const (
	// pollInterval is how late a timer's effects may be, since package synctest does not say when the next is due.
	pollInterval = 5 * time.Millisecond
	// shutdownTime lets goroutines that sleep notice a shutdown.
	shutdownTime = time.Minute
	// stallTime is real time, and less than the simulator allows a step that sleeps.
	stallTime = 2 * time.Second
)

// polled is a bubble of package synctest.
type polled struct {
	steps      chan step
	done       chan struct{}
	stallCheck *time.Ticker
	now        time.Duration
	stalled    bool
}

type step struct {
	at time.Duration
	f  func()
}

func newPolled() *polled {
	p := &polled{steps: make(chan step), done: make(chan struct{}, 1), stallCheck: time.NewTicker(stallTime)}
	go func() {
		// Test panics if goroutines outlast the shutdown. Nothing can end them.
		defer func() { _ = recover() }()
		synctest.Test(new(testing.T), p.serve)
	}()
	return p
}

// serve stops the bubble's clock while it waits, because its channels belong to no bubble.
func (p *polled) serve(*testing.T) {
	for s := range p.steps {
		time.Sleep(time.Until(epoch.Add(s.at)))
		if s.f != nil {
			go s.f()
		}
		synctest.Wait()
		p.done <- struct{}{}
	}
}

func (p *polled) Run(now Clock, f func()) time.Duration {
	p.now = now.Steady
	if !p.take(step{p.now, f}) {
		panic(ErrStalled)
	}
	return p.now.Truncate(pollInterval) + pollInterval
}

func (p *polled) take(s step) bool {
	if p.stalled {
		return false
	}
	p.stallCheck.Reset(stallTime)
	p.steps <- s
	for !p.stalled {
		select {
		case <-p.done:
			return true
		case <-p.stallCheck.C:
			p.stalled = !anyBubbleWorks() && len(p.done) == 0
		}
	}
	return false
}

var working = regexp.MustCompile(`(?m)^goroutine \d+ \[(running|runnable|syscall|GC|preempted).*synctest bubble`)

// anyBubbleWorks tells a busy machine from a stall.
func anyBubbleWorks() bool {
	var stacks bytes.Buffer
	_ = pprof.Lookup("goroutine").WriteTo(&stacks, 2) // A buffer takes everything.
	return working.Match(stacks.Bytes())
}

func (p *polled) Close(f func()) {
	p.take(step{p.now, f})
	p.take(step{p.now + shutdownTime, nil})
	close(p.steps)
	p.stallCheck.Stop()
}
