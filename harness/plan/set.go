package plan

import (
	"iter"
	"math/bits"
	"slices"
)

// Set is a set of nodes, one bit each. The zero value is empty. Add and Remove
// change it in place, so Clone a set that is shared.
type Set []uint64

// SetOf returns the set of the given nodes.
func SetOf(ids ...ID) Set {
	var s Set
	for _, id := range ids {
		s.Add(id)
	}
	return s
}

// FirstN returns the nodes 0 to n-1.
func FirstN(n int) Set {
	s := make(Set, (n+63)/64)
	for i := range s {
		s[i] = ^uint64(0) >> max(0, 64*(i+1)-n)
	}
	return s
}

// Has reports whether id is in the set.
func (s Set) Has(id ID) bool { return s.word(int(id/64))&(1<<(id%64)) != 0 }

// Add puts id in the set.
func (s *Set) Add(id ID) {
	for len(*s) <= int(id/64) {
		*s = append(*s, 0)
	}
	(*s)[id/64] |= 1 << (id % 64)
}

// Remove takes id out of the set.
func (s Set) Remove(id ID) {
	if s.Has(id) {
		s[id/64] &^= 1 << (id % 64)
	}
}

// Clone returns an independent copy.
func (s Set) Clone() Set { return slices.Clone(s) }

// Len counts the nodes.
func (s Set) Len() int { return s.Shared(s) }

// Shared counts the nodes that are in both sets.
func (s Set) Shared(t Set) int {
	n := 0
	for i := range min(len(s), len(t)) {
		n += bits.OnesCount64(s[i] & t[i])
	}
	return n
}

// Within reports whether every node of s is in t.
func (s Set) Within(t Set) bool {
	for i, w := range s {
		if w&^t.word(i) != 0 {
			return false
		}
	}
	return true
}

// Equal reports whether both sets hold the same nodes.
func (s Set) Equal(t Set) bool { return s.Within(t) && t.Within(s) }

// Union returns a new set of the nodes in either.
func (s Set) Union(t Set) Set {
	u := make(Set, max(len(s), len(t)))
	for i := range u {
		u[i] = s.word(i) | t.word(i)
	}
	return u
}

// Without returns a new set of the nodes of s that are not in t.
func (s Set) Without(t Set) Set {
	u := make(Set, len(s))
	for i, w := range s {
		u[i] = w &^ t.word(i)
	}
	return u
}

// Intersect returns a new set of the nodes in both.
func (s Set) Intersect(t Set) Set { return s.Without(s.Without(t)) }

// All yields the nodes in ascending order.
func (s Set) All() iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for i, w := range s {
			for ; w != 0; w &= w - 1 {
				if !yield(ID(i*64 + bits.TrailingZeros64(w))) {
					return
				}
			}
		}
	}
}

// IDs lists the nodes in ascending order.
func (s Set) IDs() []ID { return slices.Collect(s.All()) }

func (s Set) word(i int) uint64 {
	if i < len(s) {
		return s[i]
	}
	return 0
}
