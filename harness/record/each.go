package record

import "iter"

// kindSet has a bit for each kind.
type kindSet [4]uint64

func setOf(kinds ...Kind) (set kindSet) {
	for _, k := range kinds {
		set[k/64] |= 1 << (k % 64)
	}
	return set
}

func (s *kindSet) has(k Kind) bool { return s[k/64]>>(k%64)&1 != 0 }

// bulkKinds are most events of a trace.
var bulkKinds = setOf(Receive, Wake, Synced, Read, Write, Send, SetTimer, Drop)

// shortlist holds the events of all other kinds, which are those that most checkers look for.
type shortlist struct {
	// entries holds each one's place above the byte of its kind.
	entries []uint64
	// covered is the length of the trace from which it was drawn.
	covered int
}

func (s *shortlist) add(place int, kind Kind) {
	s.entries = append(s.entries, uint64(place)<<8|uint64(kind))
}

// Each yields the events of those kinds with their places, in the trace's order. Unless a kind
// is about messages, timers or the disk, that is far quicker than a loop over the trace.
// Call Index again after changing the kind of an event.
func (r *Record) Each(kinds ...Kind) iter.Seq2[int, *Event] {
	return func(yield func(int, *Event) bool) {
		wanted := setOf(kinds...)
		listed := r.shortlist.covered == len(r.Trace)
		for _, k := range kinds {
			listed = listed && !bulkKinds.has(k)
		}
		if !listed {
			for i := range r.Trace {
				if wanted.has(r.Trace[i].Kind) && !yield(i, &r.Trace[i]) {
					return
				}
			}
			return
		}
		for _, entry := range r.shortlist.entries {
			if wanted.has(Kind(entry)) && !yield(int(entry>>8), &r.Trace[entry>>8]) {
				return
			}
		}
	}
}
