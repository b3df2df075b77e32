package spill

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// trimmer hands the pages that were read back to the kernel's file cache, from which the next read maps them
// again. They would otherwise count as this process's memory, by which the kernel picks a process to kill.
type trimmer struct {
	mutex    sync.Mutex
	mappings [][]byte
	running  bool
}

var trimmed trimmer

func (t *trimmer) add(mapping []byte) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.mappings = append(t.mappings, mapping)
	if !t.running {
		t.running = true
		go t.run()
	}
}

func (t *trimmer) remove(mapping []byte) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.mappings = slices.DeleteFunc(t.mappings, func(m []byte) bool { return &m[0] == &mapping[0] })
}

func (t *trimmer) run() {
	// The quickest pass over a trace reads about 100 MB in this time.
	const interval = 5 * time.Millisecond
	for t.trim() {
		time.Sleep(interval)
	}
}

// trim reports whether any mapping is left.
func (t *trimmer) trim() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, mapping := range t.mappings {
		_ = unix.Madvise(mapping, unix.MADV_DONTNEED) // It is only advice.
	}
	t.running = len(t.mappings) > 0
	return t.running
}
