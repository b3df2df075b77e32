package library

import (
	"slices"
	"time"

	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/operator"
	"github.com/faultline/faultline/internal/bubble"
)

// alarmTimer stands for the earliest timer of the node's goroutines. Syncs take the timers after it.
const alarmTimer node.Timer = 0

// life steps the goroutines until all are blocked, once for each event.
type life struct {
	host   *Host
	start  Start
	bubble bubble.Bubble
	now    bubble.Clock
	// alarm is the steady time for which alarmTimer is set.
	alarm time.Duration
	last  activity
}

func (l *life) Step(in node.Event, out *node.Effects) {
	h := l.host
	// The log lines before a panic help to explain it.
	defer l.endStep(out)
	// A wrapper that makes up an event may leave its time out.
	l.now = bubble.Clock{Steady: max(l.now.Steady, in.Steady), Wall: in.Now}
	if in.Kind == node.Start {
		l.last.decidedAt = l.now.Steady
	}
	next := l.bubble.Run(l.now, l.work(in))
	for handle := h.nextHandler(); handle != nil; handle = h.nextHandler() {
		next = l.bubble.Run(l.now, handle)
	}
	switch next {
	case l.alarm:
	case bubble.Never:
		out.CancelTimer(alarmTimer)
	default:
		out.SetTimer(alarmTimer, next-l.now.Steady)
	}
	l.alarm = next
}

func (l *life) endStep(out *node.Effects) {
	h := l.host
	h.mutex.Lock()
	defer h.mutex.Unlock()
	l.last.note(l.now.Steady, h.out.List)
	out.List = append(out.List, h.out.List...)
	h.out.List = h.out.List[:0]
	h.syncsInARow = 0
}

// work returns what to run in the bubble for the event, or nil.
func (l *life) work(in node.Event) func() {
	h := l.host
	var f frame
	if in.Kind == node.Message && !in.From.IsClient() {
		f = unframe(in.Data)
	}
	switch {
	case in.Kind == node.Start:
		return func() {
			handlers := l.start(h)
			h.started(&handlers)
		}
	case in.Kind == node.Timeout && in.Timer == alarmTimer:
		l.alarm = bubble.Never
		return nil
	case in.Kind == node.Timeout:
		return func() { h.finishSync(in.Timer) }
	case f.kind == replyFrame:
		return func() { h.finishCall(in.From, f) }
	case f.kind == segmentFrame:
		return func() { h.Do(func(*node.Effects) { h.receiveSegment(in.From, decodeSegment(f)) }) }
	}
	h.Do(func(*node.Effects) { h.inbox = append(h.inbox, in) })
	return nil
}

// started also stops a library whose node died while it started.
func (h *Host) started(handlers *Handlers) {
	var closed bool
	h.Do(func(*node.Effects) {
		h.handlers = handlers
		closed = h.closed
	})
	if closed && handlers.Close != nil {
		handlers.Close()
	}
}

// nextHandler returns the handling of the oldest event in the inbox, or nil.
func (h *Host) nextHandler() func() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.handlers == nil || len(h.inbox) == 0 {
		return nil
	}
	in := h.inbox[0]
	h.inbox = slices.Delete(h.inbox, 0, 1)
	to := h.handlers
	return func() {
		switch {
		case in.Kind == node.Message && in.From.IsClient():
			handle(to.Request, in)
		case in.Kind == node.Message:
			f := unframe(in.Data)
			handle(to.Message, Message{From: in.From, Data: f.payload, host: h, call: f.id})
		case in.Kind == node.Action && string(in.Data) == operator.FailWritesCommand:
			h.writesFail.Store(true)
			h.Do(func(out *node.Effects) { out.Evidence(in.Fault, "stores made to fail") })
		case in.Kind == node.Action && string(in.Data) == operator.AllowWritesCommand:
			h.writesFail.Store(false)
		case in.Kind == node.Action || in.Kind == node.Configure:
			handle(to.Action, in)
		}
	}
}

func handle[T Message | node.Event](handler func(T), input T) {
	if handler != nil {
		handler(input)
	}
}

func (l *life) close() {
	h := l.host
	l.bubble.Close(func() {
		var handlers *Handlers
		h.Do(func(*node.Effects) {
			h.closed = true
			h.failCalls()
			h.failStreams()
			h.releaseSyncs()
			handlers = h.handlers
		})
		if handlers != nil && handlers.Close != nil {
			handlers.Close()
		}
	})
}

func (l *life) String() string {
	var doing string
	l.bubble.Run(l.now, func() { doing = l.last.describe(l.now.Steady) })
	return l.state() + doing
}

func (l *life) state() string {
	h := l.host
	var handlers *Handlers
	h.Do(func(*node.Effects) { handlers = h.handlers })
	if handlers == nil {
		return "still starting"
	}
	if handlers.String == nil {
		return "running"
	}
	dump := make(chan string, 1)
	l.bubble.Run(l.now, func() { dump <- handlers.String() })
	if len(dump) == 0 {
		return "running, but its String is blocked"
	}
	return <-dump
}
