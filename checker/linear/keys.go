package linear

import (
	"cmp"
	"maps"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
)

// keyHistory is the part of a record that touches one key. A history is
// linearizable exactly if each such part is.
type keyHistory struct {
	key     int64
	history history[storeOp]
	// logged is the order in which the committed log holds the operations.
	logged []int
}

// location is where an operation went; its key is nil if it went nowhere.
type location struct {
	key   *keyHistory
	place int
}

// splitByKey returns the keys in ascending order. It leaves out reads without an
// answer, which neither change nor show anything.
func splitByKey(rec *record.Record) []*keyHistory {
	byKey := map[int64]*keyHistory{}
	sizes := map[int64]int{}
	byCall := make([]int, len(rec.History))
	for id := range byCall {
		byCall[id] = id
		sizes[rec.History[id].Op.Key]++
	}
	slices.SortFunc(byCall, func(a, b int) int { return cmp.Or(rec.History[a].Call-rec.History[b].Call, a-b) })
	bySeq := make([][]location, len(rec.Plan.Clients))
	for _, id := range byCall {
		o := &rec.History[id]
		e := entry[storeOp]{id: id, call: o.Call, ret: o.Return, op: o}
		var at location
		if o.Result.Outcome == record.Unknown {
			e.ret = never
		}
		if e.ret != never || o.Op.Kind != plan.Read {
			k := byKey[o.Op.Key]
			if k == nil {
				size := sizes[o.Op.Key]
				k = &keyHistory{key: o.Op.Key, history: make(history[storeOp], 0, size), logged: make([]int, 0, size)}
				byKey[k.key] = k
			}
			at, k.history = location{key: k, place: len(k.history)}, append(k.history, e)
		}
		if client := int(o.Client - plan.FirstClient); client < len(bySeq) {
			bySeq[client] = append(bySeq[client], at)
		}
	}
	followLog(rec, bySeq)
	return slices.SortedFunc(maps.Values(byKey), func(a, b *keyHistory) int { return cmp.Compare(a.key, b.key) })
}

// followLog fills in each key's logged order. Nothing here needs to be right,
// because that order is only a hint.
func followLog(rec *record.Record, bySeq [][]location) {
	applied := make([]uint64, len(bySeq))
	for _, decision := range committedLog(rec) {
		for c, err := range command.Batch(decision.Batch).All() {
			client := int(c.Client - plan.FirstClient)
			if err != nil || client >= len(bySeq) || c.Seq <= applied[client] || c.Seq > uint64(len(bySeq[client])) {
				continue
			}
			applied[client] = c.Seq
			if at := bySeq[client][c.Seq-1]; at.key != nil {
				at.key.logged = append(at.key.logged, at.place)
			}
		}
	}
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
