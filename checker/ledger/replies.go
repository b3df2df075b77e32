package ledger

import (
	"bytes"
	"fmt"
	"iter"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/internal/wire"
)

// answer is what the replay of the log made of one command.
type answer struct {
	op     plan.Op
	height uint64
	// reply is encoded, and nil if the replay gave no outcome.
	reply []byte
	// replacedAt is the height at which the client's next command ran, or 0.
	replacedAt uint64
}

// commandKey names a command. It has no padding, unlike command.ID, so a map hashes it in one step.
type commandKey struct{ client, seq uint64 }

func keyOf(client plan.ID, seq uint64) commandKey { return commandKey{uint64(client), seq} }

// wrongReplies yields the first reply of each honest node that the log does not bear out.
// A client's vote among the replies would hide it.
func wrongReplies(rec *record.Record, answers map[commandKey]*answer) iter.Seq[finding.Finding] {
	return func(yield func(finding.Finding) bool) {
		// heights holds the height that each node's state is known to have reached.
		heights := make([]uint64, len(rec.Plan.Nodes))
		var blamed plan.Set
		for i := range rec.Trace {
			e := &rec.Trace[i]
			switch {
			case e.Actor.IsClient():
			case e.Kind == record.Decide:
				heights[e.Actor] = e.Num
			case rec.Guarantee.Log == record.LibraryLog && replacesState(e):
				heights[e.Actor] = 0
			case e.Kind == record.Send && e.Peer.IsClient() && rec.Honest(e.Actor) && !blamed.Has(e.Actor):
				f := judgeReply(rec, i, answers, heights[e.Actor])
				if f == nil {
					continue
				}
				blamed.Add(e.Actor)
				if !yield(*f) {
					return
				}
			}
		}
	}
}

func replacesState(e *record.Event) bool {
	return e.Kind == record.Boot || e.Kind == record.Point && string(e.Data) == record.RestoredPoint
}

// judgeReply returns nil for a right reply, and for one that the replayed log says nothing about.
func judgeReply(rec *record.Record, place int, answers map[commandKey]*answer, height uint64) *finding.Finding {
	e := &rec.Trace[place]
	header := wire.NewReader(e.Data)
	want := answers[keyOf(e.Peer, header.Uint())]
	if want == nil || want.reply == nil || mayBypassLog(rec, want.op) {
		return nil
	}
	right := bytes.Equal(e.Data, want.reply)
	if right && (want.replacedAt == 0 || height < want.replacedAt) {
		return nil
	}
	sent, err := command.DecodeReply(e.Data)
	if err != nil || sent.Result.Outcome == record.Unknown {
		return nil // It is no reply, or it turns the client away.
	}
	f := &finding.Finding{Verdict: finding.Violation, Nodes: []plan.ID{e.Actor}, Height: want.height, At: e.At, Events: []int{place}}
	answered := fmt.Sprintf("%s answered command %d of %s, %q,", rec.Plan.Name(e.Actor), sent.Seq, rec.Plan.Name(e.Peer), want.op)
	if right {
		f.Cause = "stale reply"
		f.Summary = fmt.Sprintf("%s though it had applied that client's next command, at height %d.", answered, want.replacedAt)
		return f
	}
	logged, _ := command.DecodeReply(want.reply) // The replay encoded it.
	f.Cause = "reply does not follow from the log"
	f.Summary = fmt.Sprintf("%s with %.200s, but at height %d a replay of the log gives %.200s.", answered, sent.Result, want.height, logged.Result)
	return f
}

// mayBypassLog reports whether a node may answer the operation from its state at some other height, even if the log holds it too.
func mayBypassLog(rec *record.Record, op plan.Op) bool {
	return op.IsRead() && (rec.Guarantee.Log == record.LibraryLog || rec.Plan.Workload.LocalReads)
}
