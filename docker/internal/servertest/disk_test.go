package servertest

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/image"

	"github.com/faultline/faultline/harness/faulttest"
	"github.com/faultline/faultline/harness/record"
)

func TestDiskFaults(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	// The toy's first member holds all its data.
	strike := func(fault, rest string) string { return step(fault, "n1", "at = '1s'; for = '300ms'; "+rest) }
	for _, c := range []struct {
		testCase
		// shows is part of the first fault's summary, or the name of some fault's evidence.
		shows string
	}{
		{testCase{name: "a power loss without syncs", steps: strike("power-loss", ""), exit: 1}, "unsynced bytes lost"},
		{testCase{name: "a power loss with syncs", bug: "syncs", steps: strike("power-loss", "")}, "processes killed"},
		{testCase{name: "a power loss of a mapping", bug: "keeps a mapping", steps: strike("power-loss", ""), exit: 1}, "unsynced bytes lost"},
		{testCase{name: "a power loss of a synced mapping", bug: "syncs a mapping", steps: strike("power-loss", "")}, "processes killed"},
		{testCase{name: "a power loss of a dead member", steps: step("kill", "n1", "at = '900ms'; for = '300ms'") + strike("power-loss", ""), exit: 1}, "unsynced bytes lost"},
		{testCase{name: "a power loss of data kept elsewhere", bug: "writes elsewhere", steps: strike("power-loss", ""), exit: 4, says: "no member wrote anything"}, ""},
		{testCase{name: "a crash at a sync", bug: "syncs", steps: strike("disk-crash", "point = 'sync'; deadline = '1900ms'; params = {nth = 2}")}, "just before its sync number 2"},
		{testCase{name: "a crash at a sync that never comes", steps: strike("disk-crash", "point = 'sync'; keep = 100")}, "as none reached sync number 1"},
		{testCase{name: "slow syncs", bug: "syncs", steps: strike("slow-sync", "delay = '50ms'")}, "syncs delayed"},
		{testCase{name: "a death after a failed sync", bug: "syncs", steps: strike("fail-sync", "")}, "syncs failed"},
		{testCase{name: "a failed sync that is ignored", bug: "syncs carelessly", steps: step("fail-sync", "n1", "at = '1s'; for = '900ms'"), exit: 1}, "unsynced bytes lost"},
		{testCase{name: "a wipe", bug: "syncs", steps: strike("wipe", ""), exit: 1, says: "fault model"}, "processes started"},
		{testCase{name: "a truncation", bug: "syncs", steps: strike("truncate-file", "params = {bytes = 100000}"), exit: 1, says: "fault model"}, "bytes cut off"},
		{testCase{name: "no file to damage", steps: step("flip-bits", "n2", "at = '1s'; for = '100ms'"), exit: 3, checker: "activity"}, "flip 1 bit in"},
		{testCase{name: "a pattern that is none", steps: strike("flip-bits", "params = {file = '['}"), exit: 2, says: "must be a pattern"}, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			run := b.run(t, c.testCase)
			if c.shows == "" {
				return
			}
			faults := faulttest.Record(t, run).Faults
			if !strings.Contains(faults[0].Summary, c.shows) && !hasEvidence(faults, c.shows) {
				t.Errorf("no fault shows %q: %+v", c.shows, faults)
			}
		})
	}
}

func hasEvidence(faults []record.Fault, what string) bool {
	return slices.ContainsFunc(faults, func(f record.Fault) bool {
		return slices.ContainsFunc(f.Evidence, func(e record.Evidence) bool { return e.What == what })
	})
}

func TestAPowerLossReachesTheChildOfAnotherUser(t *testing.T) {
	b := newFixture(t)
	name := serveImage(t, b.toy) + "/toy"
	t.Cleanup(func() {
		_, _ = b.engine.ImageRemove(context.WithoutCancel(t.Context()), name, image.RemoveOptions{PruneChildren: true})
	})
	run := b.run(t, testCase{image: name, steps: step("power-loss", "all", "at = '1s'; for = '100ms'"), exit: 1})
	if faults := faulttest.Record(t, run).Faults; !hasEvidence(faults, "unsynced bytes lost") {
		t.Errorf("no bytes were lost: %+v", faults)
	}
}
