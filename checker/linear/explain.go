package linear

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// Counterexample is a part of a run's history that has no linearization.
type Counterexample struct {
	// Record is the run.
	Record *record.Record
	// Example is a projection of Whole, the history of one key.
	Example, Whole History[Operation]

	answer func(Operation) string
}

// Diagnosis blames one answer.
type Diagnosis struct {
	// Culprit got the answer.
	Culprit Entry[Operation]
	// Cause is the finding's. Its summary reads "Client c1 <Did> at 2s, <Why>."
	Cause, Did, Why string
}

func (c *Counterexample) finding(d Diagnosis) finding.Finding {
	o := d.Culprit.Op
	return finding.Finding{
		Cause: d.Cause, Nodes: o.AnsweredBy, At: o.End,
		Summary: fmt.Sprintf("Client %s %s at %v%s, %s.", c.client(d.Culprit), d.Did, Brief(o.End), c.source(o), d.Why),
	}
}

// Blame quotes the culprit's request and answer as what it did.
func (c *Counterexample) Blame(culprit Entry[Operation], cause, why string) Diagnosis {
	o := &c.Record.History[culprit.ID]
	return Diagnosis{Culprit: culprit, Cause: cause, Why: why, Did: fmt.Sprintf("got %q for %q", c.answer(o), o.Op)}
}

// Unordered blames the last answer that shows anything, for want of a plainer cause.
func (c *Counterexample) Unordered() Diagnosis {
	informative := slices.DeleteFunc(slices.Clone(c.Example), func(e Entry[Operation]) bool {
		return e.Return == Never || !readOnly(e.Op) && len(e.Op.Result.Values) == 0 && e.Op.Result.Data == ""
	})
	if len(informative) == 0 {
		informative = c.Example
	}
	return c.Blame(slices.MaxFunc(informative, ByAnswer), "no legal order", fitsNoOrder(c.Example))
}

// Mention refers to an answered operation.
func (c *Counterexample) Mention(e Entry[Operation]) string {
	return fmt.Sprintf("%s's %q had completed at %v", c.client(e), e.Op.Op, Brief(e.Op.End))
}

func (c *Counterexample) client(e Entry[Operation]) string { return c.Record.Plan.Name(e.Op.Client) }

func (c *Counterexample) source(o Operation) string {
	if len(o.AnsweredBy) == 0 {
		return ""
	}
	return " (answered by " + strings.Join(c.Record.Plan.Names(plan.SetOf(o.AnsweredBy...)), ", ") + ")"
}

func (c *Counterexample) label(e Entry[Operation]) string {
	o := e.Op
	if e.Weakened != nil && e.Weakened.ShowOriginal {
		o = &c.Record.History[e.ID]
	}
	return fmt.Sprintf("%s: %v → %s", c.client(e), o.Op, c.answer(o))
}

func (c *Counterexample) timing(e Entry[Operation]) string {
	if e.Op.Result.Outcome == record.Unknown {
		return fmt.Sprintf("from %v, never answered", Brief(e.Op.Start))
	}
	return fmt.Sprintf("%v to %v%s", Brief(e.Op.Start), Brief(e.Op.End), c.source(e.Op))
}

// MostValuesShown is the longest list that BriefResult shows whole.
const MostValuesShown = 8

// BriefResult words an operation's result, with only the end of a long list.
func BriefResult(o Operation) string {
	values := o.Result.Values
	if len(values) <= MostValuesShown {
		return o.Result.String()
	}
	return fmt.Sprintf("%v, %d elements ending in %v", o.Result.Outcome, len(values), values[len(values)-MostValuesShown/2:])
}

// Brief shortens a time for a sentence.
func Brief(at time.Duration) time.Duration { return at.Round(100 * time.Microsecond) }
