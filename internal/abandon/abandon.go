// Package abandon waits for work that cannot be cancelled.
package abandon

import "context"

// OnDone returns what the work returns or, if the context ends first, leaves it running and returns the context's cause.
func OnDone[T any](ctx context.Context, work func() (T, error)) (none T, _ error) {
	var value T
	returned := make(chan error, 1)
	go func() {
		var err error
		value, err = work()
		returned <- err
	}()
	select {
	case err := <-returned:
		return value, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
