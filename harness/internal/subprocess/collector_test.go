package subprocess

import "testing"

func TestALargeHeapIsCollectedSooner(t *testing.T) {
	for live, want := range map[uint64]int{0: 400, 16 << 20: 400, 32 << 20: 200, 8 << 30: 50} {
		got := gcPercent(live)
		if got != want {
			t.Errorf("%d live bytes give %d%%, want %d%%", live, got, want)
		}
	}
}
