package finding

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Totals counts the writes that went wrong in a whole history, of which a finding shows only the first.
type Totals struct {
	// Acknowledged counts the writes that succeeded.
	Acknowledged int `json:"acknowledged"`
	// Lost ones were missed by the last read of their key and by all since the heal, and Stale ones only by some reads.
	// Only a read that began after the write had returned counts.
	Lost  int `json:"lost"`
	Stale int `json:"stale"`
	// Overwritten ones were missed by a read of a register, and replaced before any later read could
	// show them. Each is either lost or stale, and the history does not say which.
	Overwritten int `json:"overwritten,omitempty"`
	// Duplicated counts the elements that a read held more often than they were added.
	Duplicated int `json:"duplicated"`
	// The lost writes were acknowledged from LostFrom to LostUntil, by the nodes LostBy.
	LostFrom  time.Duration `json:"lost_from_ns,omitempty"`
	LostUntil time.Duration `json:"lost_until_ns,omitempty"`
	LostBy    []string      `json:"lost_by,omitempty"`
}

func (t *Totals) String() string {
	count := func(n int) string { return humanize.Comma(int64(n)) }
	text := fmt.Sprintf("Writes: %s acknowledged, %s lost, %s missed by a stale read, %s duplicated.",
		count(t.Acknowledged), count(t.Lost), count(t.Stale), count(t.Duplicated))
	if t.Overwritten > 0 {
		text += fmt.Sprintf(" Another %s may be lost or stale: a read missed them, and then they were overwritten.", count(t.Overwritten))
	}
	if t.Lost == 0 {
		return text
	}
	when := fmt.Sprint("at ", t.LostFrom.Round(time.Millisecond))
	if t.LostUntil > t.LostFrom {
		when = fmt.Sprintf("from %v to %v", t.LostFrom.Round(time.Millisecond), t.LostUntil.Round(time.Millisecond))
	}
	text += " What was lost had been acknowledged " + when
	if len(t.LostBy) > 0 {
		text += ", by " + strings.Join(t.LostBy, ", ")
	}
	return text + "."
}
