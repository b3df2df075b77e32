package checker

import (
	"slices"
	"testing"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

func TestAFirstViolationHidesNoLaterOne(t *testing.T) {
	const at = 13 * second
	down := func(id plan.ID) record.Event { return event(at, record.Down, id, "") }
	reports := func(id plan.ID, voters ...plan.ID) record.Event {
		e := record.Configuration{Index: 5, Voters: plan.SetOf(voters...)}.Event()
		e.Actor = id
		return e
	}
	for _, c := range []struct {
		checker Checker
		then    []record.Event
		causes  []string
	}{
		{Chain, []record.Event{decide(at, n1, 7, 'g', 'f'), decide(at, n2, 3, 'c', 'x')}, []string{"out of order", "wrong parent"}},
		{Durability, []record.Event{down(n1), decide(at, n1, 1, 'a', 0), down(n2), decide(at, n2, 3, 'c', 'x')}, []string{"forgotten", "wrong parent"}},
		{Agreement, []record.Event{decide(at, n1, 3, 'c', 'b'), decide(at, n2, 3, 'x', 'b'), decide(at, n1, 4, 'd', 'c'), decide(at, n2, 4, 'y', 'x')}, []string{"fork"}},
		{Agreement, []record.Event{
			decide(at, n1, 3, 'c', 'b'), decide(at, n2, 3, 'x', 'b'), decide(at, n2, 4, 'd', 'x'), decide(at, n1, 4, 'y', 'c'),
		}, []string{"fork", "fork"}},
		{Membership, []record.Event{reports(n1, n1, n2), reports(n2, n1, n2, n3)}, []string{"different configurations", "unasked change"}},
	} {
		rec := sound()
		rec.Plan.Quorum = plan.QuorumSet{Threshold: 2, Nodes: []string{"n1", "n2", "n3"}}
		rec.Trace = append(rec.Trace, c.then...)
		if err := rec.Index(); err != nil {
			t.Fatal(err)
		}
		first := c.checker.Run(rec)
		causes := []string{first.Cause}
		for _, f := range c.checker.Others(rec, first) {
			causes = append(causes, f.Cause)
		}
		if !slices.Equal(causes, c.causes) {
			t.Errorf("%s: got %q, want %q", c.checker.Name, causes, c.causes)
		}
	}
}

func TestALaggardHidesNoWaitThatItDoesNotExplain(t *testing.T) {
	for _, c := range []struct {
		asks   string
		quorum int
		want   int
	}{{"", 1, 1}, {"n2", 1, 0}, {"", 2, 0}} {
		rec := sound()
		rec.Plan.Quorum.Threshold = c.quorum
		rec.Plan.Clients[0].Node = c.asks
		rec.Trace = rec.Trace[:6]
		if err := rec.Index(); err != nil {
			t.Fatal(err)
		}
		first := Liveness.Run(rec)
		others := Liveness.Others(rec, first)
		if first.Cause != "laggard" || len(others) != c.want || c.want > 0 && others[0].Cause != "unanswered" {
			t.Errorf("%+v: after %q come %+v", c, first.Cause, others)
		}
	}
}

func TestACheckerThatCannotGoOnSaysSo(t *testing.T) {
	others := Determinism.Others(sound(), finding.Finding{})
	if len(others) != 1 || others[0].Verdict != finding.NotJudged || others[0].Checker != Determinism.Name {
		t.Errorf("got %+v", others)
	}
}
