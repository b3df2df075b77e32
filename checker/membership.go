package checker

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/membership"
	"github.com/faultline/faultline/internal/plural"
)

// Membership demands that honest nodes report the same configuration at each index, and that
// no node's standing changes unasked. Liveness relies on it, since a removed member owes nothing.
var Membership = Searching("membership", 0, checkMembership)

// reportedConfiguration is a configuration, and the place in the trace of its report.
type reportedConfiguration struct {
	record.Configuration
	event int
}

func checkMembership(rec *record.Record, stopsAt func(finding.Finding) bool) finding.Finding {
	var reports []reportedConfiguration
	for i, e := range rec.Each(record.Membership) {
		if !rec.Honest(e.Actor) {
			continue
		}
		c, err := record.DecodeConfiguration(rec.Plan, e)
		if err != nil {
			f := membershipViolation(rec, "unknown member", fmt.Sprintf("%s reported a configuration with a node that is not in the plan.", rec.Plan.Name(e.Actor)), i)
			if stopsAt(f) {
				return f
			}
			continue
		}
		// A spare that has not been added knows no configuration.
		if c.Members().Len() > 0 {
			reports = append(reports, reportedConfiguration{c, i})
		}
	}
	if len(reports) == 0 {
		return NotApplicable("No node reported a configuration.")
	}
	slices.SortStableFunc(reports, func(a, b reportedConfiguration) int { return cmp.Compare(a.Index, b.Index) })
	for i, b := range reports[1:] {
		a := reports[i]
		same := a.Voters.Equal(b.Voters) && a.Learners.Equal(b.Learners) && a.Outgoing.Equal(b.Outgoing)
		if a.Index == b.Index && !same {
			summary := fmt.Sprintf("The configuration at index %d is (%s) on %s, but (%s) on %s.", a.Index,
				a.Describe(rec.Plan), rec.Plan.Name(rec.Trace[a.event].Actor), b.Describe(rec.Plan), rec.Plan.Name(rec.Trace[b.event].Actor))
			f := membershipViolation(rec, "different configurations", summary, a.event, b.event)
			if stopsAt(f) {
				return f
			}
		}
	}
	return checkAsked(rec, stopsAt, slices.CompactFunc(reports, func(a, b reportedConfiguration) bool { return a.Index == b.Index }))
}

// checkAsked lets a member pass through other standings on its way, as one that is added as a learner first does.
func checkAsked(rec *record.Record, stopsAt func(finding.Finding) bool, reports []reportedConfiguration) finding.Finding {
	initial := record.InitialConfiguration(rec.Plan)
	changed, removed := membership.Asked(rec)
	// A library may bootstrap by adding the first voters one at a time.
	start := slices.IndexFunc(reports, func(c reportedConfiguration) bool { return !isPartOf(c.Configuration, initial) })
	for i, c := range reports {
		bootstraps := i < start && reports[start].Voters.Equal(initial.Voters) && c.Voters.Within(reports[i+1].Voters)
		if bootstraps {
			continue
		}
		for id := range plan.ID(rec.Plan.Members()) {
			was := membership.StatusOf(initial, id)
			is := membership.StatusOf(c.Configuration, id)
			if is == was || removed.Has(id) || changed.Has(id) && is != membership.Outside {
				continue
			}
			summary := fmt.Sprintf("%s is %v in the configuration at index %d (%s), though it began as %v and nobody asked for that.",
				rec.Plan.Name(id), is, c.Index, c.Describe(rec.Plan), was)
			f := membershipViolation(rec, "unasked change", summary, c.event)
			if stopsAt(f) {
				return f
			}
		}
	}
	return Passed("The nodes agree on %s, and each change was asked for.", plural.Of(len(reports), "configuration"))
}

// isPartOf reports whether the configuration has some of the other's voters, and nothing else.
func isPartOf(c, whole record.Configuration) bool {
	return c.Members().Equal(c.Voters) && c.Voters.Within(whole.Voters) && !c.Voters.Equal(whole.Voters)
}

func membershipViolation(rec *record.Record, cause, summary string, events ...int) finding.Finding {
	slices.Sort(events)
	f := finding.Finding{Verdict: finding.Violation, Cause: cause, Summary: summary, Events: events}
	for _, i := range events {
		f.Nodes = append(f.Nodes, rec.Trace[i].Actor)
		f.At = rec.Trace[i].At
	}
	f.Nodes = slices.Compact(f.Nodes)
	return f
}
