package linear

import (
	"cmp"
	"slices"

	"github.com/faultline/faultline/harness/record"
)

// keyHistory is the part of a history that touches one key. A history is
// linearizable exactly if each such part is.
type keyHistory[Op any] struct {
	key     int64
	history history[Op]
	// hint is an order that the system under test claims.
	hint []int
}

// split sorts operations, whose ids run from 0, into keys in ascending order. It
// leaves out reads without an answer, which neither change nor show anything.
func split[Op any](count int, operation func(id int) (key int64, e entry[Op]), observes func(Op) bool, hint []int) []*keyHistory[Op] {
	// The operations are large and may be millions, so each is visited only twice.
	type location struct{ key, place int32 }
	var keys []*keyHistory[Op]
	var sizes []int32
	index, locations := map[int64]int32{}, make([]location, count)
	for id := range count {
		key, e := operation(id)
		if locations[id].place = none; e.ret == never && observes(e.op) {
			continue
		}
		k, known := index[key]
		if !known {
			k = int32(len(keys))
			index[key], keys, sizes = k, append(keys, &keyHistory[Op]{key: key}), append(sizes, 0)
		}
		locations[id] = location{k, sizes[k]}
		sizes[k]++
	}
	for i, k := range keys {
		k.history, k.hint = make(history[Op], sizes[i]), make([]int, 0, min(len(hint), int(sizes[i])))
	}
	for id, at := range locations {
		if at.place != none {
			_, keys[at.key].history[at.place] = operation(id)
		}
	}
	byCall := func(a, b entry[Op]) int { return a.call - b.call }
	for _, k := range keys {
		if !slices.IsSortedFunc(k.history, byCall) {
			slices.SortStableFunc(k.history, byCall)
			for place, e := range k.history {
				locations[e.id].place = int32(place)
			}
		}
	}
	for _, id := range hint {
		if at := locations[id]; at.place != none {
			keys[at.key].hint = append(keys[at.key].hint, int(at.place))
		}
	}
	slices.SortFunc(keys, func(a, b *keyHistory[Op]) int { return cmp.Compare(a.key, b.key) })
	return keys
}

func splitByKey(rec *record.Record) []*keyHistory[storeOp] {
	return split(len(rec.History), func(id int) (int64, entry[storeOp]) {
		o := &rec.History[id]
		return o.Op.Key, newEntry(id, o.Call, o.Return, o.Result.Outcome == record.Unknown, o)
	}, observes, LogOrder(rec))
}
