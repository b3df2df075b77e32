package reports

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Bounds on text, in bytes of the page.
const (
	maxName     = 80
	maxLine     = 400
	maxSentence = 2000
)

// fit returns how many bytes of text take up at most limit bytes once escaped, and what they take.
func fit(text string, limit int) (end, size int) {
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
	end, _ := fit(text, limit)
	kept := strings.ToValidUTF8(text[:end], "\uFFFD")
	if end == len(text) {
		return kept
	}
	return fmt.Sprintf("%s… (%s cut)", kept, plural(len(text)-end, "byte"))
}

// count groups digits in threes.
func count[N int | uint64](n N) string {
	digits := strconv.FormatUint(uint64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func plural[N int | uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return count(n) + " " + noun + "s"
}

// moment words a time since the run began.
func moment(at time.Duration) string { return fmt.Sprintf("%.3f s", at.Seconds()) }

// list joins the first few items, and counts the rest.
func list(items []string) string {
	const most = 12
	if len(items) > most {
		return fmt.Sprintf("%s and %s more", strings.Join(items[:most], ", "), count(len(items)-most))
	}
	return strings.Join(items, ", ")
}

// first bounds a list. If it cuts any, it also returns the sentence that says so.
func first[T any](items []T, most int, what string) (kept []T, cut string) {
	if len(items) <= most {
		return items, ""
	}
	return items[:most], fmt.Sprintf("Only %s of %s %s are shown.", count(most), count(len(items)), what)
}
