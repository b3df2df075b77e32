package record

import "testing"

func TestOnlyASharingRecordRemembers(t *testing.T) {
	calls := 0
	count := func(*Record) int {
		calls++
		return calls
	}
	plain := new(Record)
	sharing := plain.Sharing()
	changed := *sharing
	for i, c := range []struct {
		rec  *Record
		want int
	}{{plain, 1}, {plain, 2}, {sharing, 3}, {sharing, 3}, {&changed, 4}, {sharing.Sharing(), 5}, {plain, 6}} {
		got := Shared(c.rec, count)
		if got != c.want {
			t.Errorf("call %d gave %d, want %d", i, got, c.want)
		}
	}
	if Shared(sharing, func(*Record) string { return "other" }) != "other" {
		t.Error("another type was not derived")
	}
}
