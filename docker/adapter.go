package docker

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/server"
	"github.com/faultline/faultline/internal/mailbox"
)

// adapter is a user's description of a server. Its code runs in this process,
// which must outlast a call that hangs or panics.
type adapter struct {
	*server.Server
	failures *mailbox.Box[error]
}

func (a adapter) blame(format string, args ...any) {
	a.failures.Put(fmt.Errorf("the server's adapter "+format, args...))
}

// survive is to be deferred.
func (a adapter) survive() {
	if cause := recover(); cause != nil {
		a.blame("panicked: %v\n%s", cause, debug.Stack())
	}
}

// within calls the adapter's code, and leaves it behind if it does not return in time.
func within[T any](ctx context.Context, a adapter, limit time.Duration, call func(context.Context) (T, error)) (none T, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer within %v", limit))
	defer cancel()
	var value T
	returned := make(chan error, 1)
	go func() {
		defer a.survive()
		var err error
		value, err = call(ctx)
		returned <- err
	}()
	select {
	case err := <-returned:
		return value, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

// connection is one caller's client of one member. It connects when it must.
type connection struct {
	adapter adapter
	to      server.Endpoint
	client  server.Client
	hangUp  context.CancelFunc
}

// do carries out one operation. A client that it opens is closed at its first error, or when ctx ends.
func (c *connection) do(ctx context.Context, op plan.Op, limit time.Duration) (record.Result, error) {
	type answer struct {
		client server.Client
		result record.Result
	}
	client, open := c.client, ctx
	if client == nil {
		open, c.hangUp = context.WithCancel(ctx)
	}
	got, err := within(ctx, c.adapter, limit, func(ctx context.Context) (_ answer, err error) {
		if client == nil {
			if client, err = c.adapter.Connect(ctx, c.to); err != nil {
				return answer{}, err
			}
			context.AfterFunc(open, func() {
				defer c.adapter.survive()
				_ = client.Close() // Nothing more is wanted of it.
			})
		}
		result, err := client.Do(ctx, op)
		return answer{client, result}, err
	})
	if err == nil {
		err = c.adapter.vet(op, got.result)
	}
	if c.client = got.client; err != nil {
		c.client = nil
		c.hangUp()
		return record.Result{Outcome: record.Unknown}, err
	}
	return got.result, nil
}

// vet keeps the server from being blamed for a result that only its adapter can have got wrong.
func (a adapter) vet(op plan.Op, result record.Result) error {
	switch refusable := op.Kind == plan.CAS || op.Kind == plan.Transfer; {
	case result.Outcome == record.OK, result.Outcome == record.Failed && refusable:
		return nil
	case result.Outcome == record.Failed:
		a.blame("says that %q failed, which only a cas or a transfer can; for anything else it must return an error", op)
	case result.Outcome != record.Unknown:
		a.blame("gave %q the outcome %d, which does not exist", op, uint8(result.Outcome))
	}
	return errors.New("the adapter gave neither an outcome nor an error")
}

// ready tries once whether the member serves.
func (a adapter) ready(ctx context.Context, at server.Endpoint, limit time.Duration) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if a.Ready == nil {
		_, err := (&connection{adapter: a, to: at}).do(ctx, plan.Op{Kind: plan.Read}, limit)
		return err
	}
	_, err := within(ctx, a, limit, func(ctx context.Context) (struct{}, error) { return struct{}{}, a.Ready(ctx, at) })
	return err
}

// sleep reports whether the time passed before the context ended.
func sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(wait):
	}
	return ctx.Err() == nil
}
