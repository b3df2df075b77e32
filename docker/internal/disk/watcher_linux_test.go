package disk

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
)

const programVariable = "DISK_TEST_PROGRAM"

// TestMain also serves as the launcher, and as the programs that it launches.
func TestMain(m *testing.M) {
	if os.Getenv(control.RoleVariable) == control.LauncherRole {
		panic(Launch())
	}
	if name := os.Getenv(programVariable); name != "" {
		programs[name].run()
		return
	}
	os.Exit(m.Run())
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func open(name string, flags int) int { return must(unix.Open(name, unix.O_RDWR|flags, 0o600)) }

func write(fd int, text string) { must(unix.Write(fd, []byte(text))) }

func put(name, text string) int {
	fd := open(name, unix.O_CREAT|unix.O_TRUNC)
	write(fd, text)
	return fd
}

func mapFile(fd, length int) []byte {
	return must(unix.Mmap(fd, 0, length, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED))
}

// folder gives each file's content. A directory holds "/".
type folder map[string]string

// before is what each program finds.
var before = folder{"old": "0123456789", "dir": "/", "dir/inner": "inner"}

// program runs in a watched folder, which a power loss then leaves as before but for the changes.
type program struct {
	run     func()
	keep    int
	changes folder
	lost    uint64
}

var programs = map[string]program{
	"overwrite and append": {lost: 5, run: func() {
		must(unix.Pwrite(open("old", 0), []byte("ab4"), 2))
		write(open("old", unix.O_APPEND), "xyz")
	}},
	"write after a sync": {changes: folder{"new": "kept"}, lost: 4, run: func() {
		fd := put("new", "kept")
		check(unix.Fdatasync(fd))
		write(fd, "lost")
	}},
	"a sync is of one file": {changes: folder{"old": "ab23456789"}, lost: 2, run: func() {
		write(open("dir/inner", 0), "ab")
		write(open("old", 0), "ab")
		check(unix.Fsync(open("old", 0)))
	}},
	"a torn write": {keep: 50, changes: folder{"old": strings.Repeat("x", 1024)}, lost: 1024, run: func() {
		write(open("old", 0), strings.Repeat("x", 2048))
	}},
	"O_SYNC":  {changes: folder{"new": "kept"}, run: func() { write(open("new", unix.O_CREAT|unix.O_SYNC), "kept") }},
	"O_DSYNC": {changes: folder{"old": "ab23456789"}, run: func() { write(open("old", unix.O_DSYNC), "ab") }},
	"RWF_DSYNC": {changes: folder{"old": "0ab3456789"}, lost: 1, run: func() {
		must(unix.Pwritev2(open("old", 0), [][]byte{[]byte("ab")}, 1, unix.RWF_DSYNC))
		write(open("old", 0), "x")
	}},
	"syncfs": {changes: folder{"new": "kept"}, run: func() {
		put("new", "kept")
		// The call counts from its start, and a real one would wait for the whole machine's writes.
		_ = unix.Syncfs(-1)
	}},
	"a write through memory": {lost: 1, run: func() {
		mapped := mapFile(open("old", 0), 10)
		mapped[0] = 'm'
		check(unix.Msync(mapped, unix.MS_ASYNC))
		check(unix.Munmap(mapped))
	}},
	"a mapped file keeps what was synced": {changes: folder{"old": "ab23456789"}, lost: 1, run: func() {
		fd := open("old", 0)
		mapped := mapFile(fd, 10)
		mapped[0] = 'a'
		check(unix.Msync(mapped, unix.MS_SYNC))
		mapped[1] = 'b'
		check(unix.Fsync(fd))
		mapped[2] = 'c'
	}},
	"a mapped file keeps a synchronous write": {changes: folder{"old": "ab23456789"}, run: func() {
		mapFile(open("old", 0), 10)
		write(open("old", unix.O_DSYNC), "ab")
	}},
	"a sector with both kinds of write is lost whole": {lost: 3, run: func() {
		fd := open("old", 0)
		mapped := mapFile(fd, 10)
		write(fd, "ab")
		mapped[5] = 'm'
	}},
	"a torn mapping": {keep: 50, changes: folder{"new": strings.Repeat("m", 1024) + strings.Repeat("\x00", 1024)}, lost: 1024, run: func() {
		fd := put("new", "")
		check(unix.Ftruncate(fd, 2048))
		check(unix.Fsync(fd))
		copy(mapFile(fd, 2048), strings.Repeat("m", 2048))
	}},
	"mapped files that change their size": {lost: 2, run: func() {
		grown := open("old", 0)
		mapped := mapFile(grown, 2*mostUnsynced)
		check(unix.Ftruncate(grown, 2*mostUnsynced))
		mapped[5000] = 'm'
		mapFile(open("dir/inner", 0), 5)[0] = 'm'
		check(unix.Truncate("dir/inner", 2))
	}},
	"a mapped file that is deleted": {run: func() {
		mapFile(open("old", 0), 10)[0] = 'm'
		check(os.Remove("old"))
	}},
	"msync": {changes: folder{"new": "m\x00"}, run: func() {
		fd := put("new", "")
		check(unix.Ftruncate(fd, 2))
		mapped := mapFile(fd, 2)
		mapped[0] = 'm'
		check(unix.Msync(mapped, unix.MS_SYNC))
	}},
	"sizes": {run: func() {
		fd := open("old", 0)
		check(unix.Ftruncate(fd, 4))
		check(unix.Fallocate(fd, 0, 0, 100))
		check(unix.Truncate("old", 1))
		open("dir/inner", unix.O_TRUNC)
	}},
	"a punched hole": {lost: 3, run: func() {
		check(unix.Fallocate(open("old", 0), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, 2, 3))
	}},
	"writev": {lost: 4, run: func() { must(unix.Writev(open("old", 0), [][]byte{[]byte("ab"), []byte("cd")})) }},
	"copies": {lost: 10, run: func() {
		offset := int64(8)
		must(unix.CopyFileRange(open("dir/inner", 0), nil, open("old", 0), &offset, 1<<30, 0))
		must(unix.Sendfile(open("old", 0), open("dir/inner", 0), nil, 1<<30))
	}},
	"names": {run: func() {
		check(os.MkdirAll("a/b", 0o700))
		check(os.Symlink("old", "a/b/link"))
		check(os.Rename("dir", "a/moved"))
		check(os.Rename("old", "a/moved/inner"))
		check(os.RemoveAll("a"))
	}},
	"calls that fail": {changes: folder{"dir/new": ""}, run: func() {
		check(unix.Fsync(put("dir/new", "")))
		_ = unix.Rmdir("dir")
		_ = unix.Rename("old", "dir")
		_ = unix.Rename("dir", "old")
		_ = unix.Mkdir("old", 0o700)
		_ = unix.Renameat2(unix.AT_FDCWD, "old", unix.AT_FDCWD, "dir/inner", unix.RENAME_NOREPLACE)
	}},
	"a rename without a sync of the directory": {changes: folder{"temporary": "new"}, run: func() {
		check(unix.Fsync(put("temporary", "new")))
		check(os.Rename("temporary", "old"))
	}},
	"a rename without a sync of the file": {changes: folder{"old": ""}, lost: 3, run: func() {
		put("temporary", "new")
		check(os.Rename("temporary", "old"))
		check(must(os.Open(".")).Sync())
	}},
	"a hard link": {changes: folder{"link": "ab23456789", "old": "ab23456789"}, run: func() {
		check(os.Link("old", "link"))
		write(open("old", 0), "ab")
		check(unix.Fsync(open("link", 0)))
		check(os.Remove("old"))
	}},
	"several processes": {changes: folder{"new": "one\ntwo\n"}, lost: 6, run: func() {
		fd := put("new", "one\n")
		check(exec.Command("sh", "-c", "echo two >> new").Run())
		check(unix.Fsync(fd))
		check(exec.Command("sh", "-c", "echo three >> new").Run())
	}},
	"racing writers": {changes: folder{"new": strings.Repeat("x", 200)}, run: func() {
		done := make(chan bool)
		for i := range 4 {
			go func() {
				fd := open("new", unix.O_CREAT|unix.O_APPEND|unix.O_DSYNC*(i%2))
				for range 50 {
					write(fd, "x")
					if i%2 == 0 {
						check(unix.Fsync(fd))
					}
				}
				done <- true
			}()
		}
		for range 4 {
			<-done
		}
	}},
	"three syncs": {changes: folder{"new": "123"}, run: func() {
		fd := put("new", "")
		for i := range 3 {
			write(fd, fmt.Sprint(i+1))
			check(unix.Fsync(fd))
		}
	}},
}

type fixture struct {
	*Watcher
	t      *testing.T
	dir    string
	struck chan plan.FaultID
	pids   chan int
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, dir: must(filepath.EvalSymlinks(t.TempDir())), struck: make(chan plan.FaultID, 10), pids: make(chan int, 10)}
	check(os.Mkdir(filepath.Join(f.dir, "dir"), 0o700))
	for _, name := range []string{"old", "dir/inner"} {
		check(os.WriteFile(filepath.Join(f.dir, name), []byte(before[name]), 0o600))
	}
	f.Watcher = NewWatcher(f.dir, Hooks{
		Struck: func(fault plan.FaultID) { f.struck <- fault },
		Kill:   func() { check(unix.Kill(<-f.pids, unix.SIGKILL)) },
	})
	t.Cleanup(f.Forget)
	return f
}

// run returns what the program printed if it failed.
func (f *fixture) run(name string) error {
	var output strings.Builder
	cmd := exec.Command(must(os.Executable()))
	cmd.Dir = f.dir
	cmd.Env = append(os.Environ(), programVariable+"="+name)
	cmd.Stderr = &output
	check(f.Start(cmd))
	f.pids <- cmd.Process.Pid
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("%w: %s", err, &output)
	}
	return nil
}

func (f *fixture) expect(changes folder) {
	f.t.Helper()
	want := folder{}
	for _, files := range []folder{before, changes} {
		for name, content := range files {
			want[name] = content
		}
	}
	got := folder{}
	check(fs.WalkDir(os.DirFS(f.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			got[name] = "/"
		} else if err == nil {
			got[name] = string(must(os.ReadFile(filepath.Join(f.dir, name))))
		}
		return err
	}))
	delete(got, ".")
	if diff := cmp.Diff(want, got); diff != "" {
		f.t.Error(diff)
	}
}

func (f *fixture) expectEvidence(what string, want uint64) {
	f.t.Helper()
	sums := map[control.Evidence]uint64{}
	check(f.AddEvidence(sums))
	if got := sums[control.Evidence{Fault: 1, What: what}]; got != want {
		f.t.Errorf("%d %s, want %d", got, what, want)
	}
}

func TestPowerLoss(t *testing.T) {
	for name, p := range programs {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			check(f.run(name))
			must(f.PowerLoss(1, p.keep))
			f.expect(p.changes)
			f.expectEvidence(runtime.BytesLost, p.lost)
		})
	}
}

func TestWritesOutliveAProcessButNotALaterPowerLoss(t *testing.T) {
	f := newFixture(t)
	check(f.run("overwrite and append"))
	check(f.run("three syncs"))
	f.expect(folder{"old": "01ab456789xyz", "new": "123"})
	if said := must(f.PowerLoss(1, 0)); said != "power loss: lost 5 unsynced bytes and 0 directory changes; 5 in old" {
		t.Error(said)
	}
	f.expect(folder{"new": "123"})
}

func TestAMappedFileOutlivesASyncOfAllButNotItsDamage(t *testing.T) {
	f := newFixture(t)
	check(f.run("a write through memory"))
	f.SyncAll()
	check(f.run("overwrite and append"))
	must(f.PowerLoss(1, 0))
	f.expect(folder{"old": "m123456789"})

	check(f.run("a write through memory"))
	must(f.Corrupt(1, runtime.Corruption{File: "old", CutBytes: 3}))
	must(f.PowerLoss(1, 0))
	f.expect(folder{"old": "m123456"})
}

func TestAMappedFileThatIsTooLargeToCopyFailsAPowerLoss(t *testing.T) {
	f := newFixture(t)
	fd := open(filepath.Join(f.dir, "old"), 0)
	must(unix.Pwrite(fd, []byte("far"), mostUnsynced))
	check(unix.Close(fd))
	check(f.run("a write through memory"))
	f.expectEvidence(runtime.BytesLost, 0)
	if _, err := f.PowerLoss(1, 0); err == nil || !strings.Contains(err.Error(), "mapped for writing") {
		t.Errorf("the power loss gave %v", err)
	}
}

func TestACrashComesBeforeItsCall(t *testing.T) {
	// The file's creation is the first write.
	for point, want := range map[string]string{runtime.WritePoint: "1", runtime.SyncPoint: "12"} {
		f := newFixture(t)
		f.SetRules([]runtime.DiskRule{{Fault: 1, CrashAt: point, Nth: 3}})
		if err := f.run("three syncs"); err == nil || <-f.struck != 1 {
			t.Fatalf("the program ended with %v", err)
		}
		must(f.PowerLoss(1, 0))
		f.expect(folder{"new": want})
	}
}

func TestAFailedSyncMakesNothingDurable(t *testing.T) {
	f := newFixture(t)
	f.SetRules([]runtime.DiskRule{{Fault: 1, FailPercent: 100}})
	if err := f.run("three syncs"); err == nil || !strings.Contains(err.Error(), "input/output error") || <-f.struck != 1 {
		t.Fatalf("the program ended with %v", err)
	}
	must(f.PowerLoss(1, 0))
	f.expect(nil)
	f.expectEvidence(runtime.SyncsFailed, 1)
	f.expectEvidence(control.EntriesLost, 1)
}

func TestSlowSyncsStillSync(t *testing.T) {
	const delay = 50 * time.Millisecond
	f := newFixture(t)
	f.SetRules([]runtime.DiskRule{{Fault: 1, SyncDelay: delay}})
	start := time.Now()
	check(f.run("three syncs"))
	if took := time.Since(start); took < 3*delay {
		t.Errorf("three syncs took %v", took)
	}
	must(f.PowerLoss(1, 0))
	f.expect(folder{"new": "123"})
	f.expectEvidence(runtime.SyncsDelayed, 3)
}

func TestCorruption(t *testing.T) {
	f := newFixture(t)
	check(os.Truncate(filepath.Join(f.dir, "old"), 3<<20))
	must(f.Corrupt(1, runtime.Corruption{File: "o*", CutBytes: 3}))
	must(f.Corrupt(1, runtime.Corruption{File: "dir/*", FlipBits: 1000}))
	if said := must(f.Corrupt(1, runtime.Corruption{File: "*.wal", FlipBits: 1})); !strings.Contains(said, "no file") {
		t.Error(said)
	}
	f.expect(folder{"old": "0123456", "dir/inner": "\x96\x91\x91\x9a\x8d"})
	f.expectEvidence(control.BytesCut, 3)
	f.expectEvidence(control.BitsFlipped, 40)
}
