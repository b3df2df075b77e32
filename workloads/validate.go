package workloads

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/suggest"
)

var plainName = regexp.MustCompile(`^[a-z][a-z0-9_-]*$`)

// Validate returns the first reason for which the description is of no use.
func (w *Workload) Validate() error {
	for _, name := range append([]string{w.Name}, w.Operations...) {
		if !plainName.MatchString(name) {
			return fmt.Errorf("%q is its Name or among its Operations, so it must be a lower-case letter followed by lower-case letters, digits, - and _", name)
		}
	}
	for _, name := range w.Refusable {
		if !slices.Contains(w.Operations, name) {
			return fmt.Errorf("%q is among its Refusable, so it must be among its Operations", name)
		}
	}
	switch {
	case w.Generate == nil || w.FinalWrite == nil:
		return errors.New("it needs Generate and FinalWrite")
	case w.Model == nil && len(w.Checkers) == 0:
		return errors.New("it needs a Model or Checkers, or nothing would judge its answers")
	case !slices.Contains(w.Operations, w.ReadOf(0).Name()):
		return fmt.Errorf("its final read is %q, which is not among its Operations; add it, or set FinalRead", w.ReadOf(0))
	case !w.ReadOf(0).IsRead():
		return fmt.Errorf(`its final read %q may be repeated, so it must change nothing, and say so by a name that begins with "read-"`, w.ReadOf(0))
	case !slices.Contains(w.Operations, w.FinalWrite(0, 1).Name()):
		return fmt.Errorf("its final write is %q, which is not among its Operations", w.FinalWrite(0, 1))
	case w.Jepsen.Model != "" && w.Jepsen.Check == nil:
		return errors.New("its Jepsen format names a Model, so it needs a Check")
	case slices.ContainsFunc(w.Checkers, func(c checker.Checker) bool { return c.Name == "" || c.Check == nil }):
		return errors.New("each of its Checkers needs a Name and a Check")
	}
	return nil
}

// ValidatePlan checks a plan's workload settings and its clients' scripts, and if asked, the operations that they would draw.
func (w *Workload) ValidatePlan(p *plan.Plan, drawnToo bool) error {
	if p.Workload.Skew < 0 || p.Workload.Skew > 100 {
		return fmt.Errorf("skew is %d; it is the percentage of operations on the hot keys, from 0 to 100", p.Workload.Skew)
	}
	for index, client := range p.Clients {
		steps := client.Script
		place := "script line"
		if drawnToo && len(steps) == 0 {
			steps = w.Script(p, plan.FirstClient+plan.ID(index))
			place = "generated operation"
		}
		for i, step := range steps {
			err := w.validateStep(step, int64(p.Workload.Keys))
			if err != nil {
				return fmt.Errorf("client %q, %s %d (%v %.80v): %w", client.Name, place, i+1, step.At, step.Op, err)
			}
		}
	}
	return nil
}

func (w *Workload) validateStep(step plan.ScriptedOp, keys int64) error {
	op := step.Op
	writesValue := op.Kind == plan.Write || op.Kind == plan.CAS || op.Kind == plan.Append
	switch {
	case !slices.Contains(w.Operations, op.Name()):
		return fmt.Errorf("in the %s workload: %w", w.Name, suggest.Unknown("operation", op.Name(), w.Operations))
	case slices.ContainsFunc(op.Keys(), func(key int64) bool { return key < 0 || key >= keys }):
		return fmt.Errorf("keys run from k0 to k%d; pick one of them, or raise the workload's keys", keys-1)
	case writesValue && op.Value == 0:
		return errors.New("0 stands for an absent value; write any other number")
	case step.At < 0:
		return errors.New("its time is negative; the run begins at 0s")
	case w.CheckOp != nil:
		return w.CheckOp(op)
	}
	return nil
}
