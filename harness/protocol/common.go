package protocol

import (
	"math/rand/v2"
	"time"

	"github.com/faultline/faultline/harness/plan"
)

// DoublingViews is a ProgressBound for a Byzantine protocol in which each view waits twice as long as the last, and the
// first for at most that many message delays. A view may have grown as long as the faults, and f leaders in a row may be down.
func DoublingViews(firstViewDelays int) func(p *plan.Plan, delay time.Duration) time.Duration {
	return func(p *plan.Plan, delay time.Duration) time.Duration {
		return (p.Duration.Std() + time.Duration(firstViewDelays)*delay) << (p.Members()/3 + 1)
	}
}

// RotatingLeaders is a ProgressBound for a protocol whose view timer has a limit. Nodes that all restart may go through
// their timed-out views again, and then each member may have to lead a few times, which takes it that many message delays.
func RotatingLeaders(delaysPerMember int) func(p *plan.Plan, delay time.Duration) time.Duration {
	return func(p *plan.Plan, delay time.Duration) time.Duration {
		return 2*p.Duration.Std() + time.Duration(delaysPerMember*p.Members())*delay
	}
}

// InOrder is a Byzantine.Rank for a protocol in which the first members matter most, as when the first is a fixed leader.
func InOrder(p *plan.Plan, _ *rand.Rand) []plan.ID { return plan.FirstN(p.Members()).IDs() }
