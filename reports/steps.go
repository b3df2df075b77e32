package reports

import (
	"bytes"
	"maps"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

const (
	maxWitnesses = 12
	maxWitnessed = 4
	// recentSteps is shared among the witnesses. Each gets the others in full.
	recentSteps = 96
	causalHops  = 8
	recentHarm  = 4
	// lookBack bounds each search of the trace, in events.
	lookBack = 200_000
)

// witness is an actor, and the place up to which its steps bear on the violation.
type witness struct {
	actor plan.ID
	place int
}

// witnesses are the actors of the key events nearest the violation, and the nodes that it names.
func (s *scene) witnesses() []witness {
	after, _ := slices.BinarySearch(s.keys, s.place+1)
	from := max(0, after-maxWitnesses)
	var all []witness
	for _, key := range s.keys[from:min(len(s.keys), from+maxWitnesses)] {
		all = append(all, witness{s.Trace[key].Actor, key})
	}
	nodes := s.violation.Nodes
	if len(all)+len(nodes) == 0 {
		// Where the whole cluster stands still, any honest nodes that still run will show why.
		down := s.damageAt(s.place, s.at).down
		nodes = slices.DeleteFunc(s.mostTelling(), func(id plan.ID) bool { return !s.Honest(id) || down.Has(id) })
	}
	for _, node := range nodes[:min(len(nodes), maxWitnessed)] {
		if !slices.ContainsFunc(all, func(w witness) bool { return w.actor == node }) {
			all = append(all, witness{node, s.place})
		}
	}
	return all
}

// leadingSteps picks the events that explain the violation, in the trace's order.
// A broadcast counts once, by its first Send.
func (s *scene) leadingSteps() []int {
	picked := map[int]bool{}
	witnesses := s.witnesses()
	for _, w := range witnesses {
		if s.isKey(w.place) {
			picked[w.place] = true
		}
		s.pickCauses(picked, w)
		s.pickRecent(picked, w.place, recentSteps/len(witnesses), func(i int) bool { return s.concerns(i, w.actor) })
		s.pickRecent(picked, w.place, recentHarm, func(i int) bool {
			e := &s.Trace[i]
			return e.Peer == w.actor && (e.Kind == record.Drop || e.Kind == record.Send && e.Fault != 0)
		})
	}
	return slices.Sorted(maps.Keys(picked))
}

// concerns reports whether the event is one of the actor's own that a diagram should show.
// Clients' traffic shows only where the client is the witness, or it would drown the protocol's.
func (s *scene) concerns(place int, id plan.ID) bool {
	e := &s.Trace[place]
	switch e.Kind {
	case record.Send:
		return e.Actor == id && !e.Peer.IsClient() && (place == 0 || !sameBroadcast(&s.Trace[place-1], e))
	case record.Receive:
		return e.Actor == id && !e.Peer.IsClient()
	case record.Decide, record.Invoke, record.Complete, record.Boot, record.Down, record.Panic, record.Hang:
		return e.Actor == id
	default:
		return e.Actor == id && isViewPoint(e)
	}
}

func sameBroadcast(a, b *record.Event) bool {
	return a.Kind == record.Send && b.Kind == record.Send && a.Actor == b.Actor && a.Fault == b.Fault && bytes.Equal(a.Data, b.Data)
}

// lastBefore returns the nearest place at or before from that matches.
func lastBefore(from int, matches func(place int) bool) (int, bool) {
	for i := from; i >= max(0, from-lookBack); i-- {
		if matches(i) {
			return i, true
		}
	}
	return 0, false
}

func (s *scene) pickRecent(picked map[int]bool, from, most int, matches func(place int) bool) {
	for range most {
		place, found := lastBefore(from, matches)
		if !found {
			return
		}
		picked[place], from = true, place-1
	}
}

// pickCauses follows messages backwards: the last that the witness received, the
// last that its sender received before sending it, and so on.
func (s *scene) pickCauses(picked map[int]bool, w witness) {
	for range causalHops {
		received, found := lastBefore(w.place, func(i int) bool {
			e := &s.Trace[i]
			return e.Actor == w.actor && e.Kind == record.Receive && !e.Peer.IsClient()
		})
		if !found {
			return
		}
		picked[received] = true
		sent, found := s.sendOf(received)
		if !found {
			return
		}
		w = witness{s.Trace[sent].Actor, sent}
	}
}

// sendOf finds the Send of a message that was received or dropped.
func (s *scene) sendOf(place int) (int, bool) {
	arrival := &s.Trace[place]
	from, instance := arrival.Ends()
	to := s.Plan.Identity(instance)
	return lastBefore(place, func(i int) bool {
		e := &s.Trace[i]
		return e.Kind == record.Send && e.Actor == from && e.Peer == to && bytes.Equal(e.Data, arrival.Data)
	})
}
