package store

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// state is the key-value map. Its hash is the sum of its cells' hashes, so
// keeping it current costs the same however large the map is.
type state struct {
	cells map[int64]cell
	hash  uint64
}

type cell struct {
	values []int64
	hash   uint64
}

func (s *state) apply(op plan.Op) record.Result {
	current := s.cells[op.Key]
	switch op.Kind {
	case plan.Read:
		return record.Result{Outcome: record.OK, Values: current.values}
	case plan.CAS:
		if !current.holds(op.Old) {
			return record.Result{Outcome: record.Failed}
		}
		s.set(op.Key, cell{}.with(op.Key, op.Value))
	case plan.Write:
		s.set(op.Key, cell{}.with(op.Key, op.Value))
	case plan.Append:
		s.set(op.Key, current.with(op.Key, op.Value))
	case plan.Transfer:
		return s.transfer(op)
	}
	return record.Result{Outcome: record.OK}
}

func (s *state) set(key int64, next cell) {
	s.hash += next.hash - s.cells[key].hash
	s.cells[key] = next
}

func (c cell) holds(value int64) bool {
	if value == 0 {
		return len(c.values) == 0
	}
	return len(c.values) == 1 && c.values[0] == value
}

func (c cell) with(key, value int64) cell {
	return cell{values: append(c.values, value), hash: mix(mix(c.hash+uint64(key)) + uint64(value))}
}

// mix is the finaliser of SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
