package linear

import (
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/record"
)

// Import is a history from elsewhere. Its operations are named by their places in Calls.
type Import struct {
	Calls []Call
	// Keys words each key for a sentence.
	Keys []string
	// Hint may list operations in an order that is worth trying first.
	Hint []int
	// Label words an operation, and Source says where it is written down.
	Label, Source func(id int) string
}

// Call says when an operation ran, and on which of the Keys.
type Call struct {
	Key, Process int
	// Call and Return count events. Return means nothing if the outcome is Unknown.
	Call, Return int
	Unknown      bool
}

// CheckActions judges one Action for each call, on keys that start out as init.
func (im *Import) CheckActions(actions []Action, init string, show func(state string) string, o Options) finding.Finding {
	return check(actionModel(init, show), imported(im, func(id int) Action { return actions[id] }, Action.ReadOnly), o)
}

// CheckStore judges one operation for each call by the model of a workload. It
// reads only their Op and Result. value words what a register holds.
func (im *Import) CheckStore(workload string, ops []record.Operation, value func(int64) string, o Options) finding.Finding {
	return checkStore(workload, imported(im, func(id int) storeOp { return &ops[id] }, observes), value, o)
}

func imported[Op any](im *Import, op func(id int) Op, observes func(Op) bool) subject[Op] {
	return subject[Op]{
		keys: split(len(im.Calls), func(id int) (int64, entry[Op]) {
			c := &im.Calls[id]
			return int64(c.Key), newEntry(id, c.Call, c.Return, c.Unknown, op(id))
		}, observes, im.Hint),
		name: func(key int64) string { return im.Keys[key] },
		captions: captions[Op]{
			label:  func(e entry[Op]) string { return im.Label(e.id) },
			timing: func(e entry[Op]) string { return im.Source(e.id) },
			client: func(e entry[Op]) int { return im.Calls[e.id].Process },
		},
		explain: func(k *keyHistory[Op], example history[Op]) finding.Finding {
			last := slices.MaxFunc(example, byAnswer)
			return finding.Finding{
				Cause:   "no legal order",
				Summary: fmt.Sprintf("On %s, %s (%s), %s.", im.Keys[k.key], im.Label(last.id), im.Source(last.id), fitsNoOrder(example)),
			}
		},
	}
}
