package compare

import (
	"strings"
	"testing"
	"time"
)

func TestOnlySlowBugsThatWereFoundCount(t *testing.T) {
	taking := func(found bool, blind, guided [2]time.Duration) Search {
		return func(search string, start int) (time.Duration, bool, error) {
			if search == "blind" {
				return blind[start] * time.Second, found, nil
			}
			return guided[start] * time.Second, found, nil
		}
	}
	var out strings.Builder
	table := NewTable(&out, 2)
	for bug, search := range map[string]Search{
		"eight times": taking(true, [2]time.Duration{4, 16}, [2]time.Duration{1, 1}),
		"half":        taking(true, [2]time.Duration{3, 3}, [2]time.Duration{4, 9}),
		"quick":       taking(true, [2]time.Duration{1, 1}, [2]time.Duration{9, 9}),
		"never found": taking(false, [2]time.Duration{60, 60}, [2]time.Duration{60, 60}),
	} {
		if err := table.Add(bug, search); err != nil {
			t.Fatal(err)
		}
	}
	table.Finish()
	if !strings.HasSuffix(out.String(), ": 2.0, of 2.\n") {
		t.Errorf("want a mean of 2.0 over two bugs:\n%s", &out)
	}
}
