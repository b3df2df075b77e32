package driver_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/faultline/faultline/harness/faulttest"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/driver"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/operator"
	"github.com/faultline/faultline/internal/nodetest"
	"github.com/faultline/faultline/nemesis"
)

func TestMain(m *testing.M) {
	faulttest.Main(m, protocol.Protocol{
		Name: "solo", Node: driver.Start(solo).Node, CrashOnly: true, Log: record.LibraryLog,
		Operator: []operator.Verb{operator.Snapshot, operator.Compact}, Faults: []nemesis.Kind{nemesis.StallStorage},
	})
}

// solo is the log of a cluster of one. It ignores the first submission of each command, and panics where the driver breaks its word.
func solo(h *driver.Host) driver.Handlers {
	var saved [][]byte
	for raw := range h.Saved() {
		saved = append(saved, raw)
	}
	apply := func(raw []byte) { h.Apply(h.Machine.Height()+1, 1, raw) }
	disk := driver.NewDiskWorker(h, func(raw []byte) {
		if h.Stalled {
			panic("a write during a stall")
		}
		h.Save(raw)
		apply(raw)
	})
	h.Role(operator.Leader, 1)
	submitted, proposed := map[command.ID]bool{}, map[string]bool{}
	propose := func(raw []byte) error { //nolint:unparam // Propose takes a function that can fail.
		if proposed[string(raw)] {
			panic("a leader appended a command twice")
		}
		proposed[string(raw)] = true
		disk.Add(raw)
		return nil
	}
	var snapshotAt uint64
	return driver.Handlers{
		Tick: func() {}, TickInterval: 5 * time.Millisecond, RetryTicks: 1, SnapshotEntries: 4, TrailingEntries: 2,
		Submit: func(c command.Command) bool {
			first := !submitted[c.ID]
			submitted[c.ID] = true
			return first || h.Propose(c, propose)
		},
		Snapshot: func(_ []byte, index, compactTo uint64) {
			if index > snapshotAt+4 || compactTo != index && compactTo != index-min(2, index) {
				panic(fmt.Sprint("a snapshot at ", index, " after one at ", snapshotAt, " compacts to ", compactTo))
			}
			snapshotAt = index
		},
		Ready: func() bool {
			for _, raw := range saved {
				apply(raw)
			}
			saved = nil
			return false
		},
		Status: func() string { return "leading" },
	}
}

const scenario = `
protocol = "solo"
nodes = 1
duration = "3s"
faults = []
step = [
	{fault = "stall-storage", target = "n1", at = "300ms", for = "300ms"},
	{fault = "kill", target = "n1", at = "500ms", for = "50ms"},
	{fault = "snapshot", target = "n1", at = "1s"},
	{fault = "compact", target = "n1", at = "1.5s"},
	{fault = "kill", target = "n1", at = "2s", for = "50ms"},
]
`

func TestALogKeepsItsCommandsOverCrashesAndStalls(t *testing.T) {
	path := filepath.Join(t.TempDir(), "solo.toml")
	node.Check(os.WriteFile(path, []byte(scenario), 0o666))
	faulttest.Run(t, path, "--runtime", "sim", "--seed", "1", "--seeds", "3")
}

func TestAnAdaptersMistakeIsNamed(t *testing.T) {
	for want, start := range map[string]driver.Start{
		"empty record": func(h *driver.Host) driver.Handlers {
			handlers := solo(h)
			h.Save(nil)
			return handlers
		},
		"all of Host.Saved": func(h *driver.Host) driver.Handlers {
			h.Save([]byte("bootstrap"))
			return solo(h)
		},
		"RetryTicks": func(h *driver.Host) driver.Handlers {
			handlers := solo(h)
			handlers.RetryTicks = 0
			return handlers
		},
	} {
		cluster := nodetest.NewCluster(nodetest.Plan(1), start.Node)
		cluster.Start(0)
		named := func(e record.Event) bool { return e.Kind == record.Panic && strings.Contains(string(e.Data), want) }
		if !slices.ContainsFunc(cluster.Trace, named) {
			t.Errorf("no panic says %q", want)
		}
	}
}
