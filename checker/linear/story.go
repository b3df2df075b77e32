package linear

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/workloads"
)

// story words a counterexample from one of our own runs.
type story struct {
	rec *record.Record
	// example is a projection of whole, the history of one key.
	example, whole history[storeOp]
}

// diagnosis blames one answer: the client did deed, and why says what is wrong with that.
type diagnosis struct {
	culprit          entry[storeOp]
	cause, deed, why string
}

func recorded(rec *record.Record) subject[storeOp] {
	s := story{rec: rec}
	return subject[storeOp]{
		keys: splitByKey(rec),
		name: func(key int64) string { return fmt.Sprint("k", key) },
		captions: captions[storeOp]{
			label: s.label, timing: s.timing, client: func(e entry[storeOp]) int { return int(e.op.Client) },
		},
		explain: func(k *keyHistory[storeOp], example history[storeOp]) finding.Finding {
			return story{rec: rec, example: example, whole: k.history}.tell()
		},
	}
}

func (s story) tell() finding.Finding {
	var d diagnosis
	switch s.rec.Plan.Workload.Name {
	case workloads.Register:
		d = registerStory{s, studyRegister(s.example).unique}.diagnose()
	case workloads.Bank:
		d = s.diagnoseBank()
	default:
		d = s.diagnoseGrowth()
	}
	o := d.culprit.op
	return finding.Finding{
		Cause: d.cause, Nodes: o.AnsweredBy, At: o.End,
		Summary: fmt.Sprintf("Client %s %s at %v%s, %s.", s.client(d.culprit), d.deed, brief(o.End), s.source(o), d.why),
	}
}

// blame quotes the culprit's request and answer as its deed.
func (s story) blame(culprit entry[storeOp], cause, why string) diagnosis {
	o := &s.rec.History[culprit.id]
	return diagnosis{culprit: culprit, cause: cause, why: why, deed: fmt.Sprintf("got %q for %q", s.answer(o), o.Op)}
}

// unordered blames the last answer that shows anything, for want of a plainer cause.
func (s story) unordered() diagnosis {
	telling := slices.DeleteFunc(slices.Clone(s.example), func(e entry[storeOp]) bool { return e.op.Op.Kind == plan.Append })
	return s.blame(slices.MaxFunc(telling, byAnswer), "no legal order", fitsNoOrder(s.example))
}

func (s story) client(e entry[storeOp]) string { return s.rec.Plan.Name(e.op.Client) }

// mention refers to an answered operation.
func (s story) mention(e entry[storeOp]) string {
	return fmt.Sprintf("%s's %q had completed at %v", s.client(e), e.op.Op, brief(e.op.End))
}

func (s story) source(o storeOp) string {
	if len(o.AnsweredBy) == 0 {
		return ""
	}
	return " (answered by " + strings.Join(s.rec.Plan.Names(plan.SetOf(o.AnsweredBy...)), ", ") + ")"
}

func (s story) label(e entry[storeOp]) string {
	o := e.op
	if e.taken == asWrite {
		o = &s.rec.History[e.id]
	}
	return fmt.Sprintf("%s: %v → %s", s.client(e), o.Op, s.answer(o))
}

func (s story) answer(o storeOp) string {
	const mostElements = 8
	workload, values := s.rec.Plan.Workload.Name, o.Result.Values
	books, wellFormed := workloads.BooksOf(o.Result)
	switch {
	case o.Result.Outcome == record.Unknown:
	case workload == workloads.Bank && wellFormed:
		return fmt.Sprintf("%v %v", o.Result.Outcome, books)
	case len(values) > mostElements:
		return fmt.Sprintf("%v, %d elements ending in %v", o.Result.Outcome, len(values), values[len(values)-mostElements/2:])
	case o.Op.Kind != plan.Read || o.Result.Outcome != record.OK:
	case workload != workloads.Register:
		return fmt.Sprint(values)
	case !absurd(o):
		return valueText(leaves(o))
	}
	return o.Result.String()
}

func (s story) timing(e entry[storeOp]) string {
	if e.ret == never {
		return fmt.Sprintf("from %v, never answered", brief(e.op.Start))
	}
	return fmt.Sprintf("%v to %v%s", brief(e.op.Start), brief(e.op.End), s.source(e.op))
}

func brief(at time.Duration) time.Duration { return at.Round(100 * time.Microsecond) }
