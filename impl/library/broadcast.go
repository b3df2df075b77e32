package library

import (
	"context"
	"iter"
	"time"

	"github.com/faultline/faultline/harness/plan"
)

// Broadcast is Send to all other members.
func (h *Host) Broadcast(data []byte) {
	for id := range h.others().All() {
		h.Send(id, data)
	}
}

// AskAll is Call to all other members at once. It yields the replies as they come, until
// all have answered, the timeout has passed or the context ends.
func (h *Host) AskAll(ctx context.Context, timeout time.Duration, request []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		type answer struct {
			reply []byte
			err   error
		}
		answers := make(chan answer, h.others().Len())
		for id := range h.others().All() {
			call := h.Begin(id, request)
			go func() {
				reply, err := call.Wait(ctx)
				answers <- answer{reply, err}
			}()
		}
		for range cap(answers) {
			a := <-answers
			if a.err == nil && !yield(a.reply) {
				return
			}
		}
	}
}

func (h *Host) others() plan.Set { return plan.FirstN(h.Plan.Members()).Without(plan.SetOf(h.Self)) }
