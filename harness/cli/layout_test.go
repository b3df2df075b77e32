package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestATableKeepsEveryCellAtAnyWidth(t *testing.T) {
	runs := table{{"NAME", "VERDICT", "FAULTS"}, {"scp", "pass", "delay 3, kill 3"}, {"a\x1b\tb", "error", ""}}
	for width, want := range map[int]string{
		0:  "NAME   VERDICT  FAULTS\nscp    pass     delay 3, kill 3\na?  b  error    ",
		20: "NAME   VERDICT\nscp    pass\n  faults: delay 3,\n  kill 3\na?  b  error",
		13: "NAME\nscp\n  verdict:\n  pass;\n  faults:\n  delay 3,\n  kill 3\na?  b\n  verdict:\n  error",
	} {
		if diff := cmp.Diff(want, string(runs.fit(width))); diff != "" {
			t.Errorf("width %d:\n%s", width, diff)
		}
	}
}

func TestProgressLeavesTheTerminalBeforeOtherText(t *testing.T) {
	var screen strings.Builder
	a := &app{stdout: &screen, stderr: &screen}
	a.showStatus("working")
	screen.Reset()
	a.sayf("one")
	a.sayf("two")
	if got := screen.String(); got != eraseLine+"one\ntwo\n" {
		t.Errorf("got %q", got)
	}
}

func TestANightsProgressIsAShortLog(t *testing.T) {
	lines := 0
	for age := time.Duration(0); age < 6*time.Hour; age += logPause(age) {
		if lines++; logPause(age) >= 10*time.Minute {
			t.Fatalf("silent for %v", logPause(age))
		}
	}
	if lines > 100 {
		t.Errorf("%d lines", lines)
	}
}

// A campaign never tells the console that a run has ended.
func TestProgressForgetsRunsThatHaveEnded(t *testing.T) {
	view := newConsole(&app{}, &sweepOptions{seeds: 100})
	var line string
	for seed := range uint64(100) {
		at := time.Time{}.Add(time.Duration(seed) * time.Minute)
		view.noteProgress(runProgress{scenario: "scp", seed: seed, text: "healed", at: at})
		line = view.noteProgress(runProgress{scenario: "kauri", seed: seed, text: "1s", at: at.Add(time.Second)})
	}
	if want := "scp, seed 99: healed; kauri, seed 99: 1s"; line != want {
		t.Errorf("got %q, want %q", line, want)
	}
}
