// Package ledger judges what honest nodes put in their logs, and what they made
// of it. It shares no logic with the store that the nodes run.
//
// It is no part of the Go API.
package ledger

import (
	"bytes"
	"fmt"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/sig"
)

// Validity demands that honest nodes decide only commands that a client submitted
// and signed. A proposer may repeat, reorder or withhold such commands.
var Validity = checker.Searching("validity", plan.StoreLog, checkValidity)

// submissions is what the clients asked for.
type submissions struct {
	plan *plan.Plan
	keys *sig.Directory
	ops  map[command.ID]*plan.Op
}

func checkValidity(rec *record.Record, stopsAt func(finding.Finding) bool) finding.Finding {
	s := submissions{plan: rec.Plan, keys: sig.NewDirectory(rec.Plan, rec.Crypto), ops: make(map[command.ID]*plan.Op, len(rec.History))}
	for i := range rec.History {
		o := &rec.History[i]
		s.ops[command.ID{Client: o.Client, Seq: o.Seq}] = &o.Op
	}
	judged := map[uint64][]byte{}
	commands := 0
	for i := range rec.Decisions {
		d := &rec.Decisions[i]
		if !rec.Honest(d.Node) || bytes.Equal(judged[d.Height], d.Batch) {
			continue
		}
		judged[d.Height] = d.Batch
		for c, err := range command.Batch(d.Batch).All() {
			cause, what := "malformed batch", "bytes that are no command"
			if err == nil {
				cause, what = s.defect(c)
			}
			commands++
			if cause != "" {
				f := violation(cause, d)
				f.Summary = fmt.Sprintf("At height %d %s decided %s.", d.Height, rec.Plan.Name(d.Node), what)
				if stopsAt(f) {
					return f
				}
			}
		}
	}
	if commands == 0 {
		return checker.NotApplicable("No honest node decided a command.")
	}
	return checker.Passed("All %d decided commands were submitted and signed by their clients.", commands)
}

// defect returns nothing for a genuine command.
func (s submissions) defect(c command.Command) (cause, what string) {
	submitted := s.ops[c.ID]
	switch {
	case submitted == nil:
		cause, what = "command never submitted", "which that client never submitted"
	case *submitted != c.Op && submitted.String() == c.Op.String():
		cause, what = "altered command", "but with an unused field changed from what that client had submitted"
	case *submitted != c.Op:
		cause, what = "altered command", fmt.Sprintf("but that client had submitted %q", *submitted)
	case !s.keys.Verify(c.Client, command.Tag, c.Signed, c.Signature):
		cause, what = "unsigned command", "under a signature that is not that client's"
	default:
		return "", ""
	}
	return cause, fmt.Sprintf("%q as command %d of %s, %s", c.Op, c.Seq, s.plan.Name(c.Client), what)
}

// violation locates a finding at some decisions of one height.
func violation(cause string, decisions ...*record.Decision) finding.Finding {
	f := finding.Finding{Verdict: finding.Violation, Cause: cause}
	for _, d := range decisions {
		f.Nodes = append(f.Nodes, d.Node)
		f.Events = append(f.Events, d.Event)
		f.Height = d.Height
		f.At = max(f.At, d.At)
	}
	return f
}
