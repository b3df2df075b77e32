package ledger_test

import (
	"testing"

	"github.com/faultline/faultline/checker/ledger"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/workloads/bank"
)

func TestStateJudgesEachReply(t *testing.T) {
	reply := func(from plan.ID, seq uint64, outcome record.Outcome, values ...int64) record.Event {
		data := command.Reply{Seq: seq, Result: record.Result{Outcome: outcome, Values: values}}.Encode()
		return record.Event{Kind: record.Send, Actor: from, Peer: c1, Data: data}
	}
	const wrong = "reply does not follow from the log"
	appended, oldRead := reply(1, 1, record.OK), reply(1, 2, record.OK)
	second, boot := record.Event{Kind: record.Decide, Actor: 1, Num: 2}, record.Event{Kind: record.Boot, Actor: 1}
	for name, c := range map[string]struct {
		trace      []record.Event
		log        record.LogKind
		localReads bool
		cause      string
		height     uint64
	}{
		"right, and again to a retry":  {trace: []record.Event{appended, reply(1, 2, record.OK, 7), second, reply(1, 2, record.OK, 7)}},
		"a wrong outcome":              {trace: []record.Event{reply(1, 1, record.Failed)}, cause: wrong, height: 1},
		"a library's wrong outcome":    {trace: []record.Event{reply(1, 1, record.Failed)}, log: record.LibraryLog, cause: wrong, height: 1},
		"a wrong value":                {trace: []record.Event{oldRead}, cause: wrong, height: 2},
		"a local read":                 {trace: []record.Event{oldRead}, localReads: true},
		"a library's read at an index": {trace: []record.Event{oldRead}, log: record.LibraryLog},
		"a liar":                       {trace: []record.Event{reply(2, 1, record.Failed)}},
		"a client turned away":         {trace: []record.Event{second, reply(1, 1, record.Unknown)}},
		"a node that is behind":        {trace: []record.Event{second, reply(0, 1, record.OK)}},
		"an older command's reply":     {trace: []record.Event{second, boot, appended}, cause: "stale reply", height: 1},
		"a library that starts over":   {trace: []record.Event{second, boot, appended}, log: record.LibraryLog},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRun(plan.ModelCrypto)
			r.decide(t, r.submit(c1, 1, add(7)))
			r.decide(t, r.submit(c1, 2, plan.Op{Kind: plan.Read}))
			r.Trace, r.Guarantee.Log, r.Plan.Workload.LocalReads = c.trace, c.log, c.localReads
			var blamed []plan.ID
			if c.cause != "" {
				blamed = []plan.ID{1}
			}
			r.expect(t, ledger.State(bank.Workload), c.cause, c.height, blamed...)
		})
	}
}
