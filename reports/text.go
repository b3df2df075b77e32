package reports

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/faultline/faultline/internal/plural"
)

// Bounds on text, in bytes of the page.
const (
	maxName     = 80
	maxLine     = 400
	maxSentence = 2000
)

// fitEscaped returns how many bytes of text take up at most limit bytes once escaped, and what they take.
func fitEscaped(text string, limit int) (end, size int) {
	for i, r := range text {
		cost := len(string(r))
		if strings.ContainsRune("\x00\"&'+<>", r) {
			cost = len("&#34;")
		}
		if size+cost > limit {
			return i, size
		}
		size += cost
	}
	return len(text), size
}

// clip bounds text from a record, and says so where it cuts.
func clip(text string, limit int) string {
	end, _ := fitEscaped(text, limit)
	kept := strings.ToValidUTF8(text[:end], "\uFFFD")
	if end == len(text) {
		return kept
	}
	return fmt.Sprintf("%s… (%s cut)", kept, plural.Of(len(text)-end, "byte"))
}

// count groups digits in threes.
func count[N int | uint64](n N) string { return humanize.Comma(int64(n)) }

// moment formats a time since the run began.
func moment(at time.Duration) string { return fmt.Sprintf("%.3f s", at.Seconds()) }

// joinFirst joins the first few items, and counts the rest.
func joinFirst(items []string) string {
	const most = 12
	if len(items) > most {
		return fmt.Sprintf("%s and %s more", strings.Join(items[:most], ", "), count(len(items)-most))
	}
	return strings.Join(items, ", ")
}

// truncate bounds a list. If it cuts any, it also returns the sentence that says so.
func truncate[T any](items []T, most int, what string) (kept []T, cut string) {
	if len(items) <= most {
		return items, ""
	}
	return items[:most], fmt.Sprintf("Only %s of %s %s are shown.", count(most), count(len(items)), what)
}
