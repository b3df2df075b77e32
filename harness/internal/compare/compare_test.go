package compare

import (
	"math"
	"strings"
	"testing"
	"time"
)

func TestOnlySlowBugsThatWereFoundCount(t *testing.T) {
	taking := func(found bool, blind, guided []time.Duration) Search {
		return func(search string, start int) (Outcome, error) {
			if search == "blind" {
				return Outcome{Found: found, CPU: blind[start] * time.Second}, nil
			}
			return Outcome{Found: found, CPU: guided[start] * time.Second}, nil
		}
	}
	var out strings.Builder
	table := NewTable(&out, 3)
	for bug, search := range map[string]Search{
		"eight times": taking(true, []time.Duration{4, 8, 16}, []time.Duration{1, 1, 1}),
		"half":        taking(true, []time.Duration{3, 3, 3}, []time.Duration{4, 6, 9}),
		"quick":       taking(true, []time.Duration{1, 1, 1}, []time.Duration{9, 9, 9}),
		// It gets no third start.
		"never found": taking(false, []time.Duration{60, 60}, []time.Duration{60, 60}),
	} {
		if err := table.Add(bug, search); err != nil {
			t.Fatal(err)
		}
	}
	table.Finish()
	if !strings.HasSuffix(out.String(), ": 2.00, of 2.\n") {
		t.Errorf("want a mean of 2 over two bugs:\n%s", &out)
	}
}

func TestALimitOnTheTimeHardlyMovesTheMean(t *testing.T) {
	const starts, meanTime, limit = 1000, 60 * time.Second, 45 * time.Second
	var whole, cut outcomes
	for i := range starts {
		took := time.Duration(-math.Log((float64(i)+0.5)/starts) * float64(meanTime))
		whole = append(whole, Outcome{Found: true, CPU: took})
		cut = append(cut, Outcome{Found: took < limit, CPU: min(took, limit)})
	}
	if ratio := cut.meanSeconds() / whole.meanSeconds(); ratio < 0.95 || ratio > 1 {
		t.Errorf("the limit changes the mean by a factor of %.2f", ratio)
	}
}
