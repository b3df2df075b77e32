package trial

import (
	"testing"
	"time"
)

func TestTheCPUTimeOfAProcessIncludesItsChildren(t *testing.T) {
	const listing = "  7   1 01:00:02\n  8   7  1:03.50\n  9   1 3-00:00:00\n"
	want := time.Hour + 65500*time.Millisecond
	if got, err := cpuOfFamily(listing, "7"); got != want || err != nil {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
