package command

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/faultline/faultline/internal/wire"
)

// Batch is encoded commands, end to end, in the order in which they apply.
type Batch []byte

// All yields the commands. It yields an error, once and last, if the batch is malformed.
func (b Batch) All() iter.Seq2[Command, error] {
	return func(yield func(Command, error) bool) {
		var c Command
		for r := wire.NewReader(b); len(r.Rest()) > 0; {
			c.read(&r)
			if r.Failed() {
				yield(Command{}, wire.ErrMalformed)
				return
			}
			if !yield(c, nil) {
				return
			}
		}
	}
}

// Join puts a library's transactions, each of which holds any number of commands, end to end.
func Join[T ~string | ~[]byte](transactions []T) (batch Batch) {
	for _, transaction := range transactions {
		batch = append(batch, transaction...)
	}
	return batch
}

// Split returns the Raw bytes of each command, as a library's transactions. It stops where the batch is malformed.
func (b Batch) Split() (transactions [][]byte) {
	for c, err := range b.All() {
		if err == nil {
			transactions = append(transactions, c.Raw)
		}
	}
	return transactions
}

// Union returns each distinct command of the batches once, by client and
// sequence number, whatever the order of its arguments.
func Union(batches ...Batch) Batch {
	var commands []Command
	for _, batch := range batches {
		for c, err := range batch.All() {
			if err == nil {
				commands = append(commands, c)
			}
		}
	}
	slices.SortFunc(commands, func(a, b Command) int {
		return cmp.Or(cmp.Compare(a.Client, b.Client), cmp.Compare(a.Seq, b.Seq), bytes.Compare(a.Raw, b.Raw))
	})
	var union Batch
	for _, c := range slices.CompactFunc(commands, func(a, b Command) bool { return bytes.Equal(a.Raw, b.Raw) }) {
		union = append(union, c.Raw...)
	}
	return union
}

func (b Batch) String() string {
	var parts []string
	for c, err := range b.All() {
		if err != nil {
			parts = append(parts, "malformed")
		} else {
			parts = append(parts, c.String())
		}
	}
	return "[" + strings.Join(parts, ", ") + "]"
}
