package subprocess

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// gcPercent lets a small heap grow fivefold, since nearly all that a run allocates dies
// with it. A large one may only grow by half, or its garbage would take gigabytes.
func gcPercent(liveBytes uint64) int {
	const garbageBytes = 64 << 20
	return int(min(400, max(50, 100*garbageBytes/max(liveBytes, 1))))
}

// paceCollector keeps the collector's percentage in step with the heap, for ever. A cleanup
// would need no timer, but on one thread it often runs a whole collection late.
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	percent := 0
	for ; ; time.Sleep(50 * time.Millisecond) {
		metrics.Read(live)
		wanted := gcPercent(live[0].Value.Uint64())
		if wanted != percent {
			percent = wanted
			debug.SetGCPercent(percent)
		}
	}
}
