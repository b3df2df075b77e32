package linear

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// mostShown bounds the table and the page. Only repeated values give longer counterexamples.
const mostShown = 100

// story words a counterexample on a register.
type story struct {
	rec     *record.Record
	example history[storeOp]
	// whole is the study of the key's whole history.
	whole *registerStudy
}

func explainRegister(rec *record.Record, k *keyHistory, example history[storeOp]) finding.Finding {
	s := story{rec: rec, example: example, whole: studyRegister(k.history)}
	culprit := s.culprit()
	f := finding.Finding{
		Verdict: finding.Violation, Nodes: culprit.op.AnsweredBy, At: culprit.op.End, Detail: s.table(),
	}
	var why string
	f.Cause, why = s.diagnose(culprit)
	f.Summary = fmt.Sprintf("%s at %v%s, %s.", s.deed(culprit), brief(culprit.op.End), s.source(culprit.op), why)
	for _, e := range example {
		f.Operations = append(f.Operations, e.id)
	}
	if len(example) <= mostShown {
		f.Page = func() (string, error) {
			return register(0).page(example, captions[int64, storeOp]{
				label: s.label, tooltip: s.timing, state: valueText, client: func(o storeOp) int { return int(o.Client) },
			})
		}
	}
	return f
}

// culprit picks the answer to blame: an absurd one, a refusal, or else the last observation.
func (s story) culprit() entry[storeOp] {
	rank := func(e entry[storeOp]) int {
		switch {
		case absurd(e.op):
			return 3
		case refused(e.op) && s.whole.unique:
			return 2
		case e.ret != never && e.op.Op.Kind != plan.Write:
			return 1
		}
		return 0
	}
	return slices.MaxFunc(s.example, func(a, b entry[storeOp]) int {
		if rank(a) != rank(b) {
			return rank(a) - rank(b)
		}
		return a.call - b.call
	})
}

// diagnose returns the kind of violation and the clause that ends its sentence.
func (s story) diagnose(culprit entry[storeOp]) (cause, why string) {
	value, observes := needs(culprit.op)
	writer := s.whole.writerOf(value)
	switch {
	case absurd(culprit.op):
		return "impossible answer", "an answer that no register gives"
	case observes && value != 0 && writer == none:
		return "value never written", fmt.Sprintf("but no operation wrote %d", value)
	case observes && value != 0 && s.whole.h[writer].call > culprit.ret:
		early := s.whole.h[writer]
		return "value from the future", fmt.Sprintf("before %s began at %v", s.noun(early), brief(early.op.Start))
	case !s.whole.unique:
	case refused(culprit.op) && s.only(refused):
		return "wrongly refused compare-and-set", "though the key was " + valueText(culprit.op.Op.Old) + " throughout"
	case observes:
		if cause, why = s.overwritten(culprit, value); cause != "" {
			return cause, why
		}
	}
	return "no legal order", fmt.Sprintf("which fits no order of the %s around it", plural(len(s.example)-1, "operation"))
}

// only reports whether one operation of the example is of the kind, and one at most writes.
func (s story) only(kind func(storeOp) bool) bool {
	matches, writers := 0, 0
	for _, e := range s.example {
		if kind(e.op) {
			matches++
		} else if writes(e.op) {
			writers++
		}
	}
	return matches == 1 && writers <= 1
}

// overwritten looks for the operation that shows the value to have been gone.
func (s story) overwritten(culprit entry[storeOp], value int64) (cause, why string) {
	for _, newer := range s.example {
		if newer.id == culprit.id || newer.ret == never || refused(newer.op) {
			continue
		}
		consumes := newer.op.Op.Kind == plan.CAS && newer.op.Op.Old == value
		if consumes && writes(culprit.op) {
			return "two compare-and-sets from one value", fmt.Sprintf("though %s also succeeded, at %v", s.noun(newer), brief(newer.op.End))
		}
		if newer.ret < culprit.call && leaves(newer.op) != value && (consumes || s.came(value, leaves(newer.op))) {
			cause = "stale read"
			if writes(culprit.op) {
				cause = "compare-and-set from a stale value"
			}
			return cause, fmt.Sprintf("which was stale: %s had completed at %v, before it began", s.noun(newer), brief(newer.op.End))
		}
	}
	return "", ""
}

// came reports whether the example shows the register holding one value before another.
func (s story) came(first, second int64) bool {
	for _, a := range s.example {
		for _, b := range s.example {
			if a.ret < b.call && !refused(a.op) && !refused(b.op) && leaves(a.op) == first && leaves(b.op) == second {
				return true
			}
		}
	}
	return first == 0
}

// leaves returns what the register holds once the operation has taken effect.
func leaves(o storeOp) int64 {
	if writes(o) {
		return o.Op.Value
	}
	value, _ := needs(o)
	return value
}

// deed says what the client was told.
func (s story) deed(e entry[storeOp]) string {
	o := &s.rec.History[e.id]
	client := s.rec.Plan.Name(o.Client)
	switch {
	case absurd(o):
		return fmt.Sprintf("Client %s got %q for %q", client, o.Result, o.Op)
	case o.Op.Kind == plan.Read:
		return fmt.Sprintf("Client %s read k%d as %s", client, o.Op.Key, valueText(leaves(o)))
	case refused(o):
		return fmt.Sprintf("Client %s failed to swap k%d from %s to %d", client, o.Op.Key, valueText(o.Op.Old), o.Op.Value)
	}
	return fmt.Sprintf("Client %s swapped k%d from %s to %d", client, o.Op.Key, valueText(o.Op.Old), o.Op.Value)
}

func (s story) noun(e entry[storeOp]) string {
	o := &s.rec.History[e.id]
	client := s.rec.Plan.Name(o.Client)
	if o.Op.Kind == plan.CAS {
		return fmt.Sprintf("%s's swap from %s to %d", client, valueText(o.Op.Old), o.Op.Value)
	}
	return fmt.Sprintf("%s's %v of %s", client, o.Op.Kind, valueText(leaves(o)))
}

func (s story) source(o storeOp) string {
	if len(o.AnsweredBy) == 0 {
		return ""
	}
	return " (answered by " + strings.Join(s.rec.Plan.Names(plan.SetOf(o.AnsweredBy...)), ", ") + ")"
}

func (s story) label(e entry[storeOp]) string {
	o := &s.rec.History[e.id]
	text := fmt.Sprintf("%s: %v → %v", s.rec.Plan.Name(o.Client), o.Op, o.Result)
	if o.Op.Kind == plan.Read && !absurd(o) {
		text = fmt.Sprintf("%s: %v → %s", s.rec.Plan.Name(o.Client), o.Op, valueText(leaves(o)))
	}
	if e.op.Op.Kind != o.Op.Kind {
		text += " (taken as a write)"
	}
	return text
}

func (s story) timing(e entry[storeOp]) string {
	if e.ret == never {
		return fmt.Sprintf("from %v, never answered", brief(e.op.Start))
	}
	return fmt.Sprintf("%v to %v%s", brief(e.op.Start), brief(e.op.End), s.source(e.op))
}

func (s story) table() string {
	var text strings.Builder
	shown := s.example[max(0, len(s.example)-mostShown):]
	if hidden := len(s.example) - len(shown); hidden > 0 {
		fmt.Fprintf(&text, "(%s not shown)\n", plural(hidden, "earlier operation"))
	}
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, e := range shown {
		_, _ = fmt.Fprintf(columns, "%s\t%s\n", s.label(e), s.timing(e)) // A Builder never fails to write.
	}
	_ = columns.Flush()
	return text.String()
}

func valueText(value int64) string {
	if value == 0 {
		return "empty"
	}
	return strconv.FormatInt(value, 10)
}

func brief(at time.Duration) time.Duration { return at.Round(100 * time.Microsecond) }
