package nemesis

import (
	"reflect"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
)

// world is what the faults in force demand of the cluster. Working from the
// difference between two worlds lets faults overlap freely: a node stays down
// until the last fault that wants it down is over.
type world struct {
	rules []runtime.LinkRule
	nodes []nodeState
}

type nodeState struct {
	downBy  []*instance
	attacks []plan.FaultID
}

// changeTo returns the actions that turn one world into the next.
func (w *world) changeTo(next *world) []runtime.Action {
	var actions []runtime.Action
	if !reflect.DeepEqual(w.rules, next.rules) {
		actions = append(actions, runtime.SetLinks{Rules: next.rules})
	}
	for id := range w.nodes {
		actions = w.nodes[id].changeTo(next.nodes[id], plan.ID(id), actions)
	}
	return actions
}

func (was nodeState) changeTo(next nodeState, id plan.ID, actions []runtime.Action) []runtime.Action {
	if len(next.downBy) > 0 {
		for i, f := range next.downBy {
			if i == 0 && len(was.downBy) == 0 {
				actions = append(actions, runtime.Kill{Node: id, Fault: f.id})
			} else if !slices.Contains(was.downBy, f) {
				f.witness("nodes kept down")
			}
		}
		return actions
	}
	if len(was.downBy) > 0 {
		actions = append(actions, runtime.Boot{Node: id, Fault: was.downBy[0].id})
		was = nodeState{}
	}
	feed := func(in record.Event) {
		in.Actor = id
		actions = append(actions, runtime.Feed{Input: in})
	}
	for _, fault := range was.attacks {
		if !slices.Contains(next.attacks, fault) {
			feed(record.Event{Kind: record.Activate, Fault: fault})
		}
	}
	for _, fault := range next.attacks {
		if !slices.Contains(was.attacks, fault) {
			feed(record.Event{Kind: record.Activate, Fault: fault, Num: 1})
		}
	}
	return actions
}
