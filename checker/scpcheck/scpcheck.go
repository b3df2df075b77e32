// Package scpcheck judges SCP's own rules from the statements in a trace. It
// shares only their encoding with the node, and has its own quorum logic.
//
// It is no part of the Go API.
package scpcheck

import (
	"fmt"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// Checkers lists the checkers, causes before their symptoms.
func Checkers() []checker.Checker {
	return []checker.Checker{accountability, justified, consistent, obliged, intactness}
}

// violation blames the actors of some events, the last of which broke the rule.
func violation(rec *record.Record, cause string, slot uint64, events []int, format string, args ...any) finding.Finding {
	f := finding.Finding{Verdict: finding.Violation, Cause: cause, Height: slot, Events: events, Summary: fmt.Sprintf(format, args...)}
	var blamed plan.Set
	for _, i := range events {
		blamed.Add(rec.Trace[i].Actor)
		f.At = rec.Trace[i].At
	}
	f.Nodes = blamed.IDs()
	return f
}

func honestMembers(rec *record.Record) plan.Set {
	return plan.FirstN(rec.Plan.Members()).Without(rec.Guarantee.Byzantine)
}
