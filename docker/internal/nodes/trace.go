package nodes

import (
	"slices"
	"sort"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/spill"
)

// merge interleaves the actors' journals by time. A step's events share one
// stamp and stay together, and a Receive is stamped later than its Send.
func merge(into *spill.Trace, journals []*spill.Trace) error {
	// rests holds what is left of each journal that is not used up, the earliest first.
	var rests [][]record.Event
	enter := func(rest []record.Event) {
		if len(rest) > 0 {
			later := sort.Search(len(rests), func(i int) bool { return rests[i][0].At > rest[0].At })
			rests = slices.Insert(rests, later, rest)
		}
	}
	for _, journal := range journals {
		events, err := journal.Events()
		if err != nil {
			return err
		}
		enter(events)
	}
	for len(rests) > 0 {
		rest := rests[0]
		rests = slices.Delete(rests, 0, 1)
		for at := rest[0].At; len(rest) > 0 && rest[0].At <= at; rest = rest[1:] {
			into.Add(rest[0])
		}
		enter(rest)
	}
	return nil
}

// loss is a Send, by its place in the trace, that never reached one instance of its addressee.
type loss struct {
	send int
	to   plan.ID
}

// addWithLosses copies the trace, and adds a Drop behind each step for those of its messages that
// never arrived. No process sees a message vanish in the network, but the whole trace shows it.
func addWithLosses(into *spill.Trace, p *plan.Plan, trace []record.Event, ended time.Duration) {
	losses := findLosses(p, trace, ended)
	for i, e := range trace {
		into.Add(e)
		endsStep := i == len(trace)-1 || trace[i+1].At != e.At || trace[i+1].Actor != e.Actor
		for ; endsStep && len(losses) > 0 && losses[0].send <= i; losses = losses[1:] {
			into.Add(record.Event{Kind: record.Drop, At: e.At, Actor: e.Actor, Peer: losses[0].to, Data: trace[losses[0].send].Data})
		}
	}
}

func findLosses(p *plan.Plan, trace []record.Event, ended time.Duration) (losses []loss) {
	// The last messages of a run were only under way.
	const underWay = 250 * time.Millisecond
	type delivery struct {
		from, to plan.ID
		content  uint64
	}
	accounted := map[delivery]int{}
	instances := map[plan.ID][]plan.ID{}
	// Going backwards, each Send finds the arrival or the Drop that followed it.
	for i, e := range slices.Backward(trace) {
		switch e.Kind {
		case record.Receive:
			accounted[delivery{e.Peer, e.Actor, xxh3.Hash(e.Data)}]++
		case record.Drop:
			accounted[delivery{e.Actor, e.Peer, xxh3.Hash(e.Data)}]++
		case record.Send:
			if instances[e.Peer] == nil {
				instances[e.Peer] = p.Instances(e.Peer)
			}
			for _, to := range instances[e.Peer] {
				d := delivery{e.Actor, to, xxh3.Hash(e.Data)}
				switch {
				case accounted[d] > 1:
					accounted[d]--
				case accounted[d] == 1:
					delete(accounted, d)
				case e.At < ended-underWay:
					losses = append(losses, loss{i, to})
				}
			}
		}
	}
	slices.Reverse(losses)
	return losses
}
