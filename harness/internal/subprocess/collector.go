package subprocess

import "runtime/debug"

// ballast is never touched, so it takes no memory. The collector counts it as live all the same.
var ballast []byte //nolint:unused // Only the collector reads it.

// paceCollector lets the heap grow by about 50 MiB and two fifths of its size between two
// collections. Nearly all that a run allocates dies with it, so a small heap should be collected
// seldom, while the garbage of a large one must not take gigabytes. A goal that hardly
// moves also keeps Go from returning pages that the next run would fault in again.
func paceCollector() {
	const ballastBytes, growthPercent = 128 << 20, 40
	// The ballast counts towards GOMEMLIMIT, which it must not use up.
	ballast = make([]byte, min(ballastBytes, debug.SetMemoryLimit(-1)/16))
	debug.SetGCPercent(growthPercent)
}
