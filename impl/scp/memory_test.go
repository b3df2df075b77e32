package scp

import (
	"strings"
	"testing"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/scp/statement"
)

func TestALiarCannotMakeANodeRepeatAHugeStatement(t *testing.T) {
	const liar plan.ID = 3
	for size, repeated := range map[int]bool{1000: true, largestStatement: false} {
		bed := loneNode(t)
		nomination := statement.Statement{
			Sender: liar, Slot: 1, Quorum: statement.NumberQuorumSet(bed.Plan, bed.Plan.Quorum),
			Body: statement.Body{Kind: statement.Nominate, Votes: []statement.Value{statement.Value(strings.Repeat("x", size))}},
		}
		bed.Receive(liar, 0, statement.Message{Head: 1, Statements: nomination.Sign(bed.Keys.Keyring(liar))}.Encode())
		bed.Queue = nil
		request := &statement.Request{Slot: 1, Count: 1, Helpers: plan.SetOf(0), Lacking: plan.FirstN(4)}
		bed.Receive(1, 0, statement.Message{Head: 1, Request: request}.Encode())
		sent := 0
		for _, e := range bed.Queue {
			sent += len(e.Data)
		}
		if sent > size != repeated {
			t.Errorf("after a statement of %d bytes the node sent %d", size, sent)
		}
	}
}
