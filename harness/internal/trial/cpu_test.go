package trial

import (
	"testing"
	"time"
)

func TestTheCPUTimeOfAProcessIncludesItsChildrenThatHaveEnded(t *testing.T) {
	family := cpuTimes{}
	for _, listing := range []string{
		"  7   1 01:00:00\n  8   7  1:03.50\n  9   1 3-00:00:00\n",
		"  7   1 01:00:02\n 10   7 00:00:01\n",
	} {
		if err := family.update(listing, "7"); err != nil {
			t.Fatal(err)
		}
	}
	if got, want := family.sum(), time.Hour+66500*time.Millisecond; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
