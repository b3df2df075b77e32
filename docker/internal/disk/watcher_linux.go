package disk

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	goruntime "runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/docker/internal/disk/unsynced"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
)

// Beyond these bounds every change becomes durable, as when a kernel runs short of memory and writes back.
const (
	mostUnsynced = 256 << 20
	mostFiles    = 8192
)

// Hooks are called while the program waits, and must not wait for it.
type Hooks struct {
	// Struck says that a fault is about to fail a sync, or to end the processes.
	Struck func(plan.FaultID)
	// Kill ends every watched process.
	Kill func()
}

// thread is one of the processes behind a listener.
type thread struct {
	listener listener
	id       uint32
}

// Watcher follows the changes that programs make to one folder. It outlives them, as the page cache does.
type Watcher struct {
	hooks Hooks

	mu     sync.Mutex
	log    unsynced.Log
	files  files
	mapped mappedFiles
	// written says that some call has changed the folder.
	written bool
	// released is when files last let go of those that the log no longer needs.
	released time.Time
	// writingThrough holds, by thread, the file of a synchronous write that may still be under way.
	writingThrough map[thread]unsynced.File

	rules  []runtime.DiskRule
	random *rand.Rand
	// reached counts the calls that each crash has seen at its point.
	reached  map[plan.FaultID]int
	evidence map[control.Evidence]uint64
	failure  error
}

// NewWatcher takes a path that has no symbolic link in it.
func NewWatcher(dir string, hooks Hooks) *Watcher {
	w := &Watcher{
		hooks:          hooks,
		files:          files{root: dir, held: map[unsynced.File]*file{}},
		writingThrough: map[thread]unsynced.File{},
		random:         rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())),
		reached:        map[plan.FaultID]int{},
		evidence:       map[control.Evidence]uint64{},
	}
	w.mapped = mappedFiles{files: &w.files, synced: map[unsynced.File]*unsynced.Image{}}
	return w
}

// Start is cmd.Start, and watches that process and all that it starts.
func (w *Watcher) Start(cmd *exec.Cmd) error {
	l, err := startFiltered(cmd)
	if err != nil {
		return fmt.Errorf("watching its disk (see faultline doctor): %w", err)
	}
	go w.serve(l)
	return nil
}

func (w *Watcher) serve(l listener) {
	// The thread may take on another user's identity, so it ends with this goroutine.
	goruntime.LockOSThread()
	var delayed sync.WaitGroup
	l.preferSameCore()
	for {
		n, err := l.next()
		if n == nil {
			w.finish(l, err)
			break
		}
		c, delay := w.handle(l, n)
		if delay > 0 {
			delayed.Go(func() {
				time.Sleep(delay)
				w.resume(l, c)
			})
		}
	}
	delayed.Wait()
	_ = unix.Close(int(l))
}

func (w *Watcher) finish(l listener, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.writingThrough, func(t thread, _ unsynced.File) bool { return t.listener == l })
	w.failure = cmp.Or(w.failure, err)
}

// handle answers a call, or says for how long it is to wait.
func (w *Watcher) handle(l listener, n *notification) (*call, time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.writingThrough, thread{l, n.thread})
	w.trim()
	c, err := w.read(n)
	if err != nil && l.waits(n) {
		w.failure = cmp.Or(w.failure, err)
	}
	if w.crashes(c) {
		w.hooks.Kill()
		return c, 0
	}
	delay := w.delay(c)
	if delay == 0 {
		w.answer(l, c)
	}
	return c, delay
}

func (w *Watcher) resume(l listener, c *call) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// A sync whose process died while it waited has made nothing durable.
	if l.waits(c.notification) {
		w.answer(l, c)
	}
}

func (w *Watcher) read(n *notification) (*call, error) {
	c := &call{caller: caller{notification: n}, files: &w.files}
	if n.arch != nativeArch {
		return c, errors.New("a process makes the system calls of another architecture")
	}
	calls[n.number](c)
	if c.denied != nil {
		c.assumeOwner()
		c = &call{caller: c.caller, files: &w.files}
		calls[n.number](c)
	}
	if c.denied != nil {
		return c, fmt.Errorf("a process hides its files, as one does that changes its user and does not exec; start it as that user: %w", c.denied)
	}
	return c, nil
}

func (w *Watcher) count(fault plan.FaultID, what string, times uint64) {
	w.evidence[control.Evidence{Fault: fault, What: what}] += times
}

func (w *Watcher) crashes(c *call) bool {
	for _, rule := range w.rules {
		atPoint := rule.CrashAt == runtime.WritePoint && c.isWrite() || rule.CrashAt == runtime.SyncPoint && c.isSync()
		if !atPoint {
			continue
		}
		w.reached[rule.Fault]++
		if w.reached[rule.Fault] >= rule.Nth {
			w.hooks.Struck(rule.Fault)
			return true
		}
	}
	return false
}

func (w *Watcher) delay(c *call) (delay time.Duration) {
	for _, rule := range w.rules {
		if rule.SyncDelay > 0 && c.isSync() {
			delay += rule.SyncDelay
			w.count(rule.Fault, runtime.SyncsDelayed, 1)
		}
	}
	return delay
}

func (w *Watcher) answer(l listener, c *call) {
	fails := false
	for _, rule := range w.rules {
		if c.isSync() && runtime.Happens(w.random, rule.FailPercent) {
			fails = true
			w.hooks.Struck(rule.Fault)
			w.count(rule.Fault, runtime.SyncsFailed, 1)
		}
	}
	if fails {
		l.fail(c.notification, unix.EIO)
		return
	}
	w.note(l, c)
	l.proceed(c.notification)
}

// note counts a sync as done from its start. That may keep a write which races it, as a real disk may.
func (w *Watcher) note(l listener, c *call) {
	w.written = w.written || c.isWrite() || c.maps != 0
	for _, write := range c.writes {
		if !w.isWrittenThrough(write.File) && !w.mapped.has(write.File) {
			w.log.AddWrite(write)
		}
	}
	for _, entry := range c.entries {
		w.log.AddEntry(entry)
	}
	for _, s := range c.syncs {
		w.log.Sync(s.file, s.path)
		w.mapped.sync(s.file)
	}
	if c.syncsAll || c.irreversible {
		w.log.SyncAll()
		w.mapped.syncAll()
	}
	if c.writesThrough != 0 {
		w.writingThrough[thread{l, c.thread}] = c.writesThrough
	}
	if c.maps != 0 {
		w.mapped.add(c.maps)
	}
	w.mapped.takeCopies(w.isWrittenThrough)
}

// isWrittenThrough reports whether the file's present bytes may lack a synchronous write, which putting them back would lose.
func (w *Watcher) isWrittenThrough(file unsynced.File) bool {
	for _, other := range w.writingThrough {
		if other == file {
			return true
		}
	}
	return false
}

// trim bounds the memory and the descriptors in use.
func (w *Watcher) trim() {
	if len(w.files.held) < mostFiles && w.log.Size() < mostUnsynced && time.Since(w.released) < time.Second {
		return
	}
	w.released = time.Now()
	w.releaseFiles()
	if len(w.files.held) >= mostFiles/2 || w.log.Size() >= mostUnsynced {
		w.syncAll()
	}
}

func (w *Watcher) releaseFiles() {
	needed := w.log.Files()
	w.mapped.hold(needed)
	w.files.release(needed)
}

func (w *Watcher) syncAll() {
	w.log.SyncAll()
	w.mapped.syncAll()
	w.releaseFiles()
	w.mapped.takeCopies(w.isWrittenThrough)
}

func (w *Watcher) forget() {
	w.mapped.forget()
	w.syncAll()
}

// Forget is SyncAll once every watched process is dead. It lets go of all files.
func (w *Watcher) Forget() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.forget()
}

// SyncAll makes every change so far durable.
func (w *Watcher) SyncAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.syncAll()
}

// SetRules replaces the rules.
func (w *Watcher) SetRules(rules []runtime.DiskRule) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.rules = rules
}

// PowerLoss undoes all but the oldest keepPercent of the unsynced changes, and says what was lost. Every watched process must be dead.
func (w *Watcher) PowerLoss(fault plan.FaultID, keepPercent int) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.failure = cmp.Or(w.failure, w.mapped.addChanges(&w.log))
	if w.failure != nil {
		return "", w.explainFailure()
	}
	lost, err := w.files.undo(w.log.PowerLoss(keepPercent))
	w.forget()
	if err != nil {
		return "", fmt.Errorf("undoing unsynced changes: %w", err)
	}
	w.count(fault, runtime.BytesLost, uint64(lost.total()))
	w.count(fault, control.EntriesLost, uint64(lost.entries))
	return lost.String(), nil
}

// AddEvidence adds what the faults have done so far. After an error, some call may have gone unseen.
func (w *Watcher) AddEvidence(sums map[control.Evidence]uint64) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.Copy(sums, w.evidence)
	return w.explainFailure()
}

// Written reports whether any watched process has ever changed the folder.
func (w *Watcher) Written() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.written
}

func (w *Watcher) explainFailure() error {
	if w.failure == nil {
		return nil
	}
	return fmt.Errorf("disk faults cannot follow this program: %w", w.failure)
}
