package folder

import (
	"errors"
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// checkHeader refuses what no runtime writes, since checkers and reports index by it.
func checkHeader(rec *record.Record) error {
	if !slices.EqualFunc(rec.Faults, rec.Plan.Faults, func(f record.Fault, planned plan.Fault) bool { return f.Kind == planned.Kind }) {
		return fmt.Errorf("it and %s list different faults", PlanFile)
	}
	named := rec.Guarantee.Byzantine.Union(rec.Guarantee.Progress)
	for _, f := range rec.Faults {
		if f.Moved != nil && len(f.Moved) != len(rec.Plan.Nodes) {
			return errors.New("a fault that moved does not say where each node went")
		}
		named = named.Union(f.Targets).Union(plan.SetOf(f.Moved...))
	}
	for _, cuts := range rec.Cuts {
		for _, cut := range cuts.Links {
			named = named.Union(cut.From).Union(cut.To)
		}
	}
	switch {
	case !named.Within(plan.FirstN(len(rec.Plan.Nodes))):
		return errors.New("it names a node that is not in the plan")
	case rec.Healed < 0 || rec.Ended < rec.Healed:
		return errors.New("the heal lies outside the run")
	case rec.Rerun != nil && rec.Rerun.Diff != "" && (rec.Rerun.Step < 0 || rec.Rerun.Step >= len(rec.Trace)):
		return errors.New("its determinism check names a step that the trace lacks")
	}
	return nil
}

// checkTrace is checkHeader for the events of an indexed record.
func checkTrace(rec *record.Record) error {
	for i := range rec.Decisions {
		d := &rec.Decisions[i]
		if d.Node.IsClient() {
			return fmt.Errorf("event %d is a decision of a client", d.Event)
		}
	}
	for i := range rec.History {
		o := &rec.History[i]
		switch {
		case !o.Client.IsClient():
			return fmt.Errorf("event %d is an operation of a node", o.Call)
		case slices.ContainsFunc(o.AnsweredBy, func(id plan.ID) bool { return int(id) >= len(rec.Plan.Nodes) }):
			return fmt.Errorf("event %d names a node that is not in the plan", o.Return)
		}
	}
	return nil
}
