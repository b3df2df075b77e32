package spill

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"
	"github.com/shirou/gopsutil/v4/common"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/faultline/faultline/harness/runtime"
)

// memoryPerByte allows for a trace being copied as it grows, and for a run that fails being replayed, saved and drawn.
const memoryPerByte = 6

// Affordable returns the most bytes that a run can keep in the memory of the machine or its container, and in GOMEMLIMIT.
var Affordable = sync.OnceValue(func() int64 {
	const largestMachine = 1 << 50 // Multiples of it do not overflow.
	memory := min(debug.SetMemoryLimit(-1), largestMachine)
	// A worker's environment hides /proc from this library.
	ctx := context.WithValue(context.Background(), common.EnvKey, common.EnvMap{common.HostProcEnvKey: "/proc"})
	machine, err := mem.VirtualMemoryWithContext(ctx)
	if err == nil {
		memory = min(memory, int64(machine.Total))
	}
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(path) // Without the file, or with "max" in it, there is no limit.
		limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
		if err == nil {
			memory = min(memory, limit)
		}
	}
	return memory / memoryPerByte
})

// Limit returns the largest trace of a run that may keep so many bytes in memory.
// One in files has a limit too, since its checkers take memory in proportion to it.
func (f *Files) Limit(affordable int64) int64 {
	const fileBytesPerByte = 12
	if f.InUse() {
		return fileBytesPerByte * affordable
	}
	return affordable
}

// TooLarge is the reason for stopping a run of which some part, such as "its trace", has passed a limit on memory.
func TooLarge(part string, limit int64) error {
	const advice = "the most that this process has memory for; shorten duration, or lower nodes or rate"
	return runtime.OutgrownError(fmt.Sprintf("%s outgrew %s, %s", part, humanize.IBytes(uint64(limit)), advice))
}
