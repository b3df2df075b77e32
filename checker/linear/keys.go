package linear

import (
	"cmp"
	"maps"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
)

// keyHistory is the part of a history that touches one key. A history is
// linearizable exactly if each such part is.
type keyHistory[Op any] struct {
	key     int64
	history history[Op]
	// hint is an order that the system under test claims.
	hint []int
}

// split sorts the entries, whose ids are their places, into keys in ascending
// order. It leaves out reads without an answer, which neither change nor show anything.
func split[Op any](all history[Op], keyOf func(id int) int64, observes func(Op) bool, hint []int) []*keyHistory[Op] {
	sizes := map[int64]int{}
	for id := range all {
		sizes[keyOf(id)]++
	}
	slices.SortFunc(all, func(a, b entry[Op]) int { return cmp.Or(a.call-b.call, a.id-b.id) })
	byKey, places := map[int64]*keyHistory[Op]{}, make([]int, len(all))
	for _, e := range all {
		if places[e.id] = none; e.ret == never && observes(e.op) {
			continue
		}
		key := keyOf(e.id)
		k := byKey[key]
		if k == nil {
			k = &keyHistory[Op]{key: key, history: make(history[Op], 0, sizes[key]), hint: make([]int, 0, sizes[key])}
			byKey[key] = k
		}
		places[e.id], k.history = len(k.history), append(k.history, e)
	}
	for _, id := range hint {
		if places[id] != none {
			k := byKey[keyOf(id)]
			k.hint = append(k.hint, places[id])
		}
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b *keyHistory[Op]) int { return cmp.Compare(a.key, b.key) })
}

func splitByKey(rec *record.Record) []*keyHistory[storeOp] {
	all := make(history[storeOp], len(rec.History))
	for id := range all {
		o := &rec.History[id]
		if all[id] = (entry[storeOp]{id: id, call: o.Call, ret: o.Return, op: o}); o.Result.Outcome == record.Unknown {
			all[id].ret = never
		}
	}
	return split(all, func(id int) int64 { return rec.History[id].Op.Key }, observes, LogOrder(rec))
}

// LogOrder lists places in the record's history, in the order in which the
// committed log applies them. It is only a hint, and nothing in it need be right.
func LogOrder(rec *record.Record) []int {
	bySeq := make([][]int, len(rec.Plan.Clients))
	for id := range rec.History {
		if client := int(rec.History[id].Client - plan.FirstClient); client < len(bySeq) {
			bySeq[client] = append(bySeq[client], id)
		}
	}
	order, applied := make([]int, 0, len(rec.History)), make([]uint64, len(bySeq))
	for _, decision := range committedLog(rec) {
		for c, err := range command.Batch(decision.Batch).All() {
			client := int(c.Client - plan.FirstClient)
			if err == nil && client < len(bySeq) && applied[client] < c.Seq && c.Seq <= uint64(len(bySeq[client])) {
				order, applied[client] = append(order, bySeq[client][c.Seq-1]), c.Seq
			}
		}
	}
	return order
}

// committedLog is the log of the honest node that got furthest. The others fill
// the heights that it did not report across a crash.
func committedLog(rec *record.Record) []*record.Decision {
	var honest []*record.Decision
	var top *record.Decision
	for i := range rec.Decisions {
		if d := &rec.Decisions[i]; rec.Honest(d.Node) {
			if honest = append(honest, d); top == nil || d.Height > top.Height {
				top = d
			}
		}
	}
	byHeight := map[uint64]*record.Decision{}
	for _, d := range honest {
		if byHeight[d.Height] == nil || d.Node == top.Node {
			byHeight[d.Height] = d
		}
	}
	return slices.SortedFunc(maps.Values(byHeight), func(a, b *record.Decision) int { return cmp.Compare(a.Height, b.Height) })
}
