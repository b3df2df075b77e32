package workloads

import (
	"bytes"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/internal/wire"
)

// tally groups the replies to one operation. Only a node's first well-formed
// reply counts, which also bounds the memory that a liar can take.
type tally struct {
	seq     uint64
	heard   plan.Set
	answers []answer
}

type answer struct {
	encoded []byte
	result  record.Result
	from    plan.Set
}

func (t *tally) reset(seq uint64) {
	clear(t.heard)
	t.seq, t.answers = seq, t.answers[:0]
}

// add counts a reply and returns the answer that it backs, or nil if it does not count.
func (t *tally) add(from plan.ID, reply []byte) *answer {
	// Most replies come after their operation has ended, so look before decoding.
	if r := wire.NewReader(reply); r.Uint() != t.seq || t.heard.Has(from) {
		return nil
	}
	i := slices.IndexFunc(t.answers, func(a answer) bool { return bytes.Equal(a.encoded, reply) })
	if i < 0 {
		decoded, err := command.DecodeReply(reply)
		if err != nil || decoded.Result.Outcome == record.Unknown {
			return nil
		}
		i, t.answers = len(t.answers), append(t.answers, answer{encoded: reply, result: decoded.Result})
	}
	t.heard.Add(from)
	t.answers[i].from.Add(from)
	return &t.answers[i]
}
