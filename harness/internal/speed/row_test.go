package main

import (
	"strings"
	"testing"
)

func TestARowGivesItsRatio(t *testing.T) {
	for want, r := range map[string]row{
		"a|250 µs|10 ms|40× faster":  {"a", 250e-6, 10e-3, "s"},
		"b|4 s|1 s|4× as much":       {"b", 4, 1, "s"},
		"c|20 ms|30 s|1,500× faster": {"c", 0.02, 30, "s"},
		"d|1 MB|2 MB|0.5× as much":   {"d", 1e6, 2e6, "B"},
		"e|9 s|3,600 s|400× faster":  {"e", 9, 3600, "s"},
		"no baseline|1.5 kB||":       {"no baseline", 1500, 0, "B"},
	} {
		got := strings.Join(r.cells(), "|")
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
