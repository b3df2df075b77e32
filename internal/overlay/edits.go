package overlay

import "embed"

// goRelease is the Go release for which the edits were written and tested. Each patch of it is accepted if every anchor is found.
const goRelease = "go1.26"

//go:embed source
var source embed.FS

// additions maps each new file of Go's source to the file that holds its text.
var additions = map[string]string{
	"runtime/faultline.go":                      "source/runtime.go.txt",
	"internal/sync/faultline.go":                "source/sync.go.txt",
	"crypto/internal/fips140/drbg/faultline.go": "source/drbg.go.txt",
}

// edit replaces an anchor in one of Go's files. It adds no line, so that tracebacks still match the installed source.
type edit struct {
	file string
	// within is how a declaration begins, or empty for the whole file. It must hold the anchor so many times.
	within, anchor string
	times          int
	// replacement has "@" for the anchor.
	replacement string
}

// atStart puts code at the start of the function with that signature.
func atStart(file, signature, code string) edit {
	return edit{file, "", signature + " {", 1, "@ " + code + ";"}
}

var edits = []edit{
	{"runtime/runtime2.go", "type g struct", "bubble  *synctestBubble", 1, "@; faultlineChance *faultlineChance; faultlineParked bool"},
	{"runtime/synctest.go", "", "type synctestBubble struct {", 1, "@ faultline *faultlineGroup;"},

	// A group counts no idle goroutines: it is idle when nobody takes the turn.
	{"runtime/proc.go", "func casgstatus(", "gp.bubble != nil", 1, "@ && gp.bubble.faultline == nil"},
	atStart("runtime/synctest.go", "changegstatus(gp *g, oldval, newval uint32)", "if bubble.faultline != nil { return }"),
	atStart("runtime/synctest.go", "incActive()", "if bubble.faultline != nil { return }"),
	atStart("runtime/synctest.go", "decActive()", "if bubble.faultline != nil { return }"),

	// The order of goroutines.
	{"runtime/proc.go", "func ready(", "runqput(mp.p.ptr(), gp, next)", 1, "if faultlineWoken(gp) { releasem(mp); return }; @"},
	{"runtime/proc.go", "func newproc(", "pp := getg().m.p.ptr()", 1, "if faultlineStarted(newg) { return }; @"},
	{"runtime/proc.go", "func newproc1(", "newg.bubble = callergp.bubble", 1, "@; if s := faultlineGroupOf(newg); s != nil { newg.faultlineChance = s.chance }"},
	{"runtime/proc.go", "func gdestroy(", "gp.bubble = nil", 1, "@; gp.faultlineChance = nil"},
	atStart("runtime/proc.go", "func park_m(gp *g)", "group := faultlineParking(gp)"),
	{"runtime/proc.go", "func park_m(", "\tschedule()", 1, "if group != nil { group.passTurn() }; @"},
	atStart("runtime/proc.go", "func goexit0(gp *g)", "if s := faultlineGroupOf(gp); s != nil { gp.bubble = nil; s.passTurn() }"),
	atStart("runtime/proc.go", "func Gosched()", "if faultlineYield() { return }"),
	{"runtime/proc.go", "func exitsyscall(", "Gosched()", 1, "mcall(gosched_m)"},
	{"runtime/mgc.go", "func GC(", "Gosched()", 2, "mcall(gosched_m)"},
	atStart("internal/sync/mutex.go", "func (m *Mutex) Lock()", "faultlineLock(unsafe.Pointer(m))"),
	atStart("internal/sync/mutex.go", "func (m *Mutex) Unlock()", "faultlineUnlock(unsafe.Pointer(m))"),
	{"internal/sync/mutex.go", "", "func (m *Mutex) TryLock()", 1, "func (m *Mutex) tryLock()"},

	// Crashes and panics.
	// A call may be preempted, which a worker of the collector must not be as it wakes. Those are in no bubble.
	{"runtime/proc.go", "func gopark(", "mcall(park_m)", 1, "@; if gp.bubble != nil { faultlineResumed() }"},
	{"runtime/coro.go", "func coroswitch(", "mcall(coroswitch_m)", 1, "@; faultlineResumed()"},
	{"runtime/coro.go", "func corostart(", "defer coroexit(c)", 1, "faultlineResumed(); @"},
	{"runtime/panic.go", "func gopanic(", "if traceEnabled() {", 1, "faultlinePanicked(e); @"},

	// Time.
	atStart("runtime/time.go", "func time_runtimeNow() (sec int64, nsec int32, mono int64)", "if s := faultlineGroupOf(getg()); s != nil { return s.timeNow() }"),
	{"time/time.go", "func Now(", "mono -= startNano", 1, "if !runtimeIsBubbled() { @ }"},
	{"runtime/time.go", "", "t.rand = cheaprand()", 1, "t.rand = faultlinePick(1 << 31)"},

	// Randomness. Maps that a package fills as the program starts need the same layout in each process.
	{"runtime/select.go", "func selectgo(", "cheaprandn(", 1, "faultlinePick("},
	atStart("runtime/rand.go", "func rand() uint64", "if chance := getg().faultlineChance; chance != nil { return chance[faultlineMaps] }"),
	{"runtime/rand.go", "func legacy_fastrand(", "(rand())", 1, "(faultlineRand())"},
	{"runtime/rand.go", "func legacy_fastrandn(", "randn(n)", 1, "uint32(faultlineRand() >> 32 * uint64(n) >> 32)"},
	{"runtime/rand.go", "func legacy_fastrand64(", " rand()", 1, " faultlineRand()"},
	{"runtime/alg.go", "", "bootstrapRand()", 2, "faultlineNext(&[]uint64{uint64(i)}[0])"},
	{"internal/runtime/maps/map.go", "", "uintptr(rand())", 4, "1"},
	{"math/rand/rand.go", "", " runtime.rand\n", 1, " runtime.faultlineRand\n"},
	{"math/rand/v2/rand.go", "", " runtime.rand\n", 1, " runtime.faultlineRand\n"},
	{"os/tempfile.go", "", " runtime.rand\n", 1, " runtime.faultlineUnseeded\n"},
	atStart("crypto/internal/fips140/drbg/rand.go", "func Read(b []byte)", "if faultlineFill(b) { return }"),
}
