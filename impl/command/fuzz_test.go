package command_test

import (
	"bytes"
	"testing"

	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/internal/wire"
)

// FuzzBatch demands that bytes are commands with one encoding each, up to one error.
func FuzzBatch(f *testing.F) {
	for seed := range 4 {
		whole := batchOf([]command.Command{commands.Example(seed), commands.Example(seed + 4)})
		f.Add([]byte(whole))
		f.Add([]byte(whole[:len(whole)-seed-1]))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		var rebuilt []byte
		failures := 0
		for c, err := range command.Batch(input).All() {
			if err != nil {
				failures++
				continue
			}
			signed := record.AppendOp(wire.AppendUint(wire.AppendUint(nil, uint64(c.Client)), c.Seq), c.Op)
			if alone, err := command.Decode(c.Raw); err != nil || alone.ID != c.ID || !bytes.Equal(signed, c.Signed) {
				t.Fatalf("%v has two encodings, or decodes alone as %v, %v", c, alone, err)
			}
			rebuilt = append(rebuilt, wire.AppendBytes(signed, c.Signature)...)
		}
		if !bytes.HasPrefix(input, rebuilt) || failures != min(1, len(input)-len(rebuilt)) || len(command.Union(input, input)) > len(rebuilt) {
			t.Fatalf("%v gave %x and %d errors", command.Batch(input), rebuilt, failures)
		}
	})
}

func FuzzReply(f *testing.F) {
	f.Add(command.Reply{Seq: 7, Result: record.Result{Outcome: record.OK, Values: []int64{-1, 1 << 62}}}.Encode())
	f.Add(wire.AppendUint([]byte{1, byte(record.OK)}, 1<<40))
	f.Fuzz(func(t *testing.T, input []byte) {
		reply, err := command.DecodeReply(input)
		if len(reply.Result.Values) > len(input) || err == nil && !bytes.Equal(reply.Encode(), input) {
			t.Fatalf("it decodes as %v, %v", reply, err)
		}
	})
}
