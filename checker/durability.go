package checker

import (
	"fmt"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/record"
)

// Durability demands that a restarted honest node goes on from what it had decided.
var Durability = Checker{Name: "durability", Check: checkDurability}

func checkDurability(rec *record.Record) finding.Finding {
	f, judged := firstBreach(rec, true, func(s succession) (cause, summary string) {
		if s.next.Height <= s.heightBefore() {
			return "forgotten", fmt.Sprintf("had decided height %d, but after a restart it went back to height %d.", s.heightBefore(), s.next.Height)
		}
		return s.brokenLink()
	})
	if f != nil {
		return *f
	}
	return Passed("After each of %d restarts, the node went on from what it had decided.", judged)
}
