package servers

import (
	"maps"
	"slices"

	"github.com/faultline/faultline/harness/record"
)

// noteGap reports the first height that one reading of a gapless log skips. Between two
// readings a compaction may remove entries unread, so only a gap within one proves anything.
func (r *logReader) noteGap(entries []record.Entry) {
	if !r.system.adapter.Gapless || r.gapNoted {
		return
	}
	for i := 1; i < len(entries); i++ {
		missing := entries[i-1].Height + 1
		if entries[i].Height > missing {
			r.noteMissing(missing)
			return
		}
	}
}

func (r *logReader) noteMissing(height uint64) {
	r.gapNoted = true
	r.system.note(record.Event{Kind: record.Point, Actor: r.member.id, Num: height, Data: []byte(record.GapPoint)})
}

// compareHeights finds the gaps in logs whose heights need not follow one another. A log has
// one if its last reading skips a height that an honest member was seen to hold.
func (s *System) compareHeights() {
	decided := map[uint64][]byte{}
	for _, m := range s.members {
		if m.log != nil && s.run.Honest.Has(m.id) {
			maps.Copy(decided, m.log.noted)
		}
	}
	heights := slices.Sorted(maps.Keys(decided))
	for _, m := range s.members {
		if m.log == nil || m.log.gapNoted {
			continue
		}
		missing, found := firstSkipped(m.log.whole, heights)
		if found {
			m.log.noteMissing(missing)
		}
	}
}

// firstSkipped returns the lowest of the heights that a log lacks between its first entry and its last. Both lists are in order.
func firstSkipped(log, heights []uint64) (height uint64, found bool) {
	for _, height := range heights {
		at, held := slices.BinarySearch(log, height)
		if !held && at > 0 && at < len(log) {
			return height, true
		}
	}
	return 0, false
}

// nextFrom is where the next poll begins. That of a gapless log overlaps the last, so that no gap falls between them.
func (r *logReader) nextFrom() uint64 {
	if r.system.adapter.Gapless {
		return max(1, r.top)
	}
	return r.top + 1
}
