package membership

import (
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/operator"
)

// Tracker follows a run's configuration through its live events.
type Tracker struct {
	Model
	plan *plan.Plan
	// Current is the newest configuration that an honest node reported.
	Current record.Configuration
	// open holds the changes that were asked for, and that no configuration has shown since.
	open []operator.Request
	// Broken describes the first configuration that had too many Byzantine voters, if any had.
	Broken string
}

// NewTracker starts from the plan's first configuration.
func NewTracker(p *plan.Plan, m Model) *Tracker {
	return &Tracker{Model: m, plan: p, Current: record.InitialConfiguration(p)}
}

// Observe reports whether the event was an operator's request, a newer configuration, or the exit of a removed member.
func (t *Tracker) Observe(e *record.Event) bool {
	switch e.Kind {
	case record.Action:
		r, isRequest := operator.Parse(t.plan, string(e.Data))
		if isRequest && Changes(r.Verb) && !Shows(t.Current, r) && !slices.Contains(t.open, r) {
			t.open = append(t.open, r)
		}
		return isRequest
	case record.Membership:
		c, err := record.DecodeConfiguration(t.plan, e)
		if err != nil || c.Index <= t.Current.Index || t.Byzantine.Has(e.Actor) {
			return false
		}
		t.adopt(c)
		return true
	case record.Point:
		retired := string(e.Data) == record.RetiredPoint
		if retired {
			t.Lost = t.Lost.Union(plan.SetOf(e.Actor))
		}
		return retired
	}
	return false
}

func (t *Tracker) adopt(c record.Configuration) {
	t.Current = c
	liars := c.Voters.Shared(t.Byzantine)
	tolerated := t.ToleratedLiars(c.Voters.Len())
	// Before any request, a small configuration is one that a library bootstraps with.
	if t.Broken == "" && len(t.open) > 0 && liars > tolerated {
		t.Broken = fmt.Sprintf("the configuration of %s tolerates %d Byzantine voters, and has %d", c.Describe(t.plan), tolerated, liars)
	}
	t.open = slices.DeleteFunc(t.open, func(r operator.Request) bool { return Shows(c, r) })
}

// MustProgress returns the correct members of the current configuration,
// if it has a quorum whichever of the open changes take effect.
func (t *Tracker) MustProgress() plan.Set {
	voters := Exactly(t.Current.Voters)
	for _, r := range t.open {
		voters = voters.After(r)
	}
	if t.Broken != "" || !t.HasQuorum(voters) || t.Current.Joint() && !t.HasQuorum(Exactly(t.Current.Outgoing)) {
		return nil
	}
	// A voter on its way out of a joint configuration may never hear of the rest.
	return t.Current.Voters.Union(t.Current.Learners).Without(t.Faulty())
}

// Asked returns the nodes for which a run's operator asked any change, and those that it asked to remove.
func Asked(rec *record.Record) (changed, removed plan.Set) {
	for i := range rec.Trace {
		e := &rec.Trace[i]
		if e.Kind != record.Action {
			continue
		}
		r, isRequest := operator.Parse(rec.Plan, string(e.Data))
		if isRequest && Changes(r.Verb) {
			changed.Add(r.Member)
		}
		if isRequest && r.Verb == operator.Remove {
			removed.Add(r.Member)
		}
	}
	return changed, removed
}
