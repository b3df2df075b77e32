// Package mailbox is a queue whose writers never wait.
package mailbox

import "sync"

// Box carries values from any number of goroutines to one.
type Box[T any] struct {
	mu     sync.Mutex
	values []T
	ready  chan struct{}
}

// New returns an empty box.
func New[T any]() *Box[T] { return &Box[T]{ready: make(chan struct{}, 1)} }

// Put adds a value.
func (b *Box[T]) Put(value T) {
	b.mu.Lock()
	b.values = append(b.values, value)
	b.mu.Unlock()
	select {
	case b.ready <- struct{}{}:
	default:
	}
}

// Ready yields after a Put. The box may have been emptied since.
func (b *Box[T]) Ready() <-chan struct{} { return b.ready }

// Take empties the box and returns its values, oldest first.
func (b *Box[T]) Take() []T {
	b.mu.Lock()
	defer b.mu.Unlock()
	values := b.values
	b.values = nil
	return values
}
