package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/faultline/faultline/docker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/shell"
	"github.com/faultline/faultline/harness/internal/testbed"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol/builtin"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/internal/results"
)

// asProgram makes the test binary act as faultline, so that tests can kill it.
const asProgram = "FAULTLINE_TEST_AS_PROGRAM"

// On these seeds the SCP nodes of that program have a bug.
const (
	panicSeed = 500_000 + iota
	secondPanicSeed
	overflowSeed
	loopSeed
	fatalSeed
)

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) == "" && !docker.Inside() {
		os.Exit(m.Run())
	}
	if err := os.Setenv(shell.Variable, "faultline"); err != nil {
		panic(err)
	}
	buggy := builtin.SCP()
	buggy.Checkers = append(buggy.Checkers, userChecker)
	buggy.NeedsOverlay = os.Getenv(unrepeatable) != ""
	prepare := buggy.Prepare
	buggy.Prepare = func(p *plan.Plan) (node.Maker, error) {
		honest, err := prepare(p)
		if p.Seed == fatalSeed {
			return withFatalError(honest), err
		}
		return func(env node.Env) node.Node { return buggyNode{honest(env), bugOf(p)} }, err
	}
	os.Exit(Main(buggy, builtin.Kauri()))
}

type buggyNode struct {
	node.Node
	seed uint64
}

func (n buggyNode) Step(in node.Event, out *node.Effects) {
	switch n.seed {
	case panicSeed, secondPanicSeed:
		panic(fmt.Sprint("out of luck on seed ", n.seed))
	case overflowSeed:
		n.recurse(in, out)
	}
	for n.seed == loopSeed {
		in.Now++
	}
	n.Node.Step(in, out)
}

func (n buggyNode) recurse(in node.Event, out *node.Effects) {
	if n.seed == overflowSeed {
		n.recurse(in, out)
	}
	n.Node.Step(in, out)
}

// program is one process of faultline, whose results go to dir.
type program struct {
	*testing.T
	*exec.Cmd
	dir    string
	output *bytes.Buffer
}

// launch starts a command line, after the shell commands in setup.
func launch(t *testing.T, setup, line, dir string) program {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	p := program{t, exec.CommandContext(t.Context(), "sh", "-c", setup+`exec "$0" `+line+` --out "$1"`, self, dir), dir, new(bytes.Buffer)}
	p.Env, p.Stdout, p.Stderr = append(os.Environ(), asProgram+"=1"), p.output, p.output
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p program) exits(code int, saying ...string) program {
	p.Helper()
	_ = p.Wait() // The code says all.
	unsaid := slices.ContainsFunc(saying, func(words string) bool { return !strings.Contains(p.output.String(), words) })
	if got := p.ProcessState.ExitCode(); got != code || unsaid {
		p.Fatalf("want exit code %d and %q, got %d:\n%s", code, saying, got, p.output)
	}
	return p
}

func (p program) read(name string) string {
	p.Helper()
	text, err := os.ReadFile(filepath.Join(p.dir, name))
	if err != nil {
		p.Fatal(err)
	}
	return string(text)
}

func (p program) summary() (c results.Campaign) {
	p.Helper()
	if err := json.Unmarshal([]byte(p.read("campaign.json")), &c); err != nil {
		p.Fatal(err)
	}
	return c
}

func (p program) awaitRuns(runs int) {
	p.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if log, _ := os.ReadFile(filepath.Join(p.dir, "runs.jsonl")); bytes.Count(log, []byte("\n")) >= runs {
			return
		}
	}
	p.Fatalf("%d runs did not come", runs)
}

// outcome is what must not depend on shards and stops.
type outcome struct {
	Runs   []string
	Digest uint64
	Rows   []*results.Row
	Faults map[string]results.Counts
}

func (p program) outcome() outcome {
	p.Helper()
	c := p.summary()
	o := outcome{Digest: c.Digest, Rows: c.Rows, Faults: c.Faults}
	for line := range strings.Lines(p.read("runs.jsonl")) {
		timeless, _, _ := strings.Cut(line, `,"folder"`)
		o.Runs = append(o.Runs, timeless)
	}
	if slices.Sort(o.Runs); len(o.Runs) != c.Runs {
		p.Fatalf("the summary counts %d runs, and the log has %d", c.Runs, len(o.Runs))
	}
	return o
}

const smallCampaign = "campaign --runtime sim --jobs 2 --seed 1 --seeds 24"

var reference struct {
	sync.Once
	outcome
}

func (p program) wantsTheWholeCampaign() {
	p.Helper()
	reference.Do(func() { reference.outcome = launch(p.T, "", smallCampaign, p.TempDir()).exits(0).outcome() })
	if diff := cmp.Diff(reference.outcome, p.outcome()); diff != "" {
		p.Errorf("against one undisturbed campaign:\n%s", diff)
	}
}

func TestACampaignResumesAfterSIGTERMAndSIGKILL(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := launch(t, "", smallCampaign, dir)
	p.awaitRuns(5)
	_ = p.Process.Signal(syscall.SIGTERM) // The exit code shows that it came.
	p.exits(4, "interrupted", "--resume")
	stoppedAt := len(p.outcome().Runs)
	if !strings.Contains(p.read("index.html"), "stopped early") || stoppedAt < 5 {
		t.Errorf("the page should report the %d finished runs, and the stop", stoppedAt)
	}
	launch(t, "", smallCampaign, dir).exits(2, "add --resume")
	thesis := filepath.Join("runs", "thesis", "draft.txt")
	testbed.Must(0, os.MkdirAll(filepath.Join(dir, filepath.Dir(thesis)), 0o777))
	testbed.Must(0, os.WriteFile(filepath.Join(dir, thesis), nil, 0o666))
	launch(t, "", smallCampaign+" --resume --seed 2", dir).exits(2, "same build and flags")

	p = launch(t, "", smallCampaign+" --resume", dir)
	p.awaitRuns(stoppedAt + 10)
	_ = p.Process.Kill()
	p.exits(-1)
	launch(t, "", "report "+dir, t.TempDir()).exits(3, "has not finished")
	launch(t, "", strings.Replace(smallCampaign, "--seed 1", "--resume", 1), dir).exits(0, "Resuming after").wantsTheWholeCampaign()
	p.read(thesis)
}

// A limit on the size of files fails writes as a full disk does, and needs no privilege.
func TestAFullDiskStopsACampaignAndDamagesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := launch(t, "ulimit -f 64; ", smallCampaign, dir).exits(4, "file too large", "--resume")
	if o := p.outcome(); len(o.Runs) == 0 || len(p.summary().Groups) > 0 {
		t.Errorf("the runs before it should count, and the one that met it should not: %v", o.Runs)
	}
	launch(t, "ulimit -f 0; ", smallCampaign+" --resume", dir).exits(4, "file too large").outcome()
	launch(t, "", smallCampaign+" --resume", dir).exits(0).wantsTheWholeCampaign()
}

func TestFourShardsAtOnceMergeIntoTheWholeCampaign(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var shards []program
	for i := range 4 {
		shards = append(shards, launch(t, "", fmt.Sprintf("%s --shard %d/4", smallCampaign, i), filepath.Join(dir, fmt.Sprint(i))))
	}
	for _, p := range shards {
		p.exits(0)
	}
	report := filepath.Join(dir, "report")
	launch(t, "", "report "+dir+"/[013]", report).exits(3, "missing shard 2/4")
	launch(t, "", "report "+dir, report).exits(0).wantsTheWholeCampaign()
	launch(t, "", "report "+dir+" "+report, t.TempDir()).exits(2, "twice")
	launch(t, "", "report "+dir, shards[0].dir).exits(2, "would replace")
}

func TestTwoCampaignsCannotShareAFolder(t *testing.T) {
	t.Parallel()
	const endless = "campaign --runtime sim --jobs 1 --time-budget 1h --resume"
	first := launch(t, "", endless, t.TempDir())
	first.awaitRuns(1)
	launch(t, "", endless, first.dir).exits(2, "in use by another")
	_ = first.Process.Signal(syscall.SIGTERM) // The exit code shows that it came.
	first.exits(4, "interrupted").outcome()
}

func TestAUsersFilesAreNeverReplaced(t *testing.T) {
	t.Parallel()
	run := briefRun(t, "--duration 500ms --seed 1", 0)
	for _, name := range []string{"index.html", "summary.md", "junit.xml", "runs.jsonl", "campaign.json", "runs"} {
		for _, line := range []string{smallCampaign, smallCampaign + " --resume", "report " + run} {
			dir := t.TempDir()
			testbed.Must(0, os.WriteFile(filepath.Join(dir, name), []byte("mine\n"), 0o666))
			p := launch(t, "", line, dir).exits(exitUsage, name)
			if p.read(name) != "mine\n" || len(testbed.Must(os.ReadDir(dir))) != 1 {
				t.Errorf("%s wrote in a folder that holds the user's %s", line, name)
			}
		}
	}
}

func TestAFinishedCampaignResumesOnlyIfItGetsMoreTime(t *testing.T) {
	t.Parallel()
	const shard = "campaign --runtime sim --jobs 1 --seed 1 --seeds 40000 --shard 9999/10000 --resume --time-budget "
	first := launch(t, "", shard+"1ns", t.TempDir()).exits(0)
	before := first.read("campaign.json")
	launch(t, "", shard+"1ns", first.dir).exits(exitUsage, "nothing was run", "already finished, with the verdict pass")
	if diff := cmp.Diff(before, first.read("campaign.json")); diff != "" {
		t.Error(diff)
	}
	if runs := launch(t, "", shard+"1h", first.dir).exits(0, "Resuming after 2 runs").summary().Runs; runs != 8 {
		t.Errorf("with more time it should reach its 8 runs, not %d", runs)
	}
}

func TestANodeThatPanicsOverflowsOrLoopsFailsOnlyItsSeed(t *testing.T) {
	t.Parallel()
	p := launch(t, "", fmt.Sprint("campaign --runtime sim --shrink-budget 1s --seeds 6 --seed ", panicSeed), t.TempDir())
	p.exits(1, "overflowed its stack in cli.buggyNode.recurse", fmt.Sprint("faultline run scp-swarm --runtime sim --seed ", overflowSeed))
	c := p.summary()
	seeds := map[string][]uint64{}
	for _, g := range c.Groups {
		for _, m := range g.Members {
			if g.Verdict == finding.Violation && strings.Contains(m.Command, "scp-swarm") {
				seeds[g.Cause] = append(seeds[g.Cause], m.Seed)
			}
		}
		for _, file := range []string{"index.html", "junit.xml", "summary.md", "runs.jsonl"} {
			if !strings.Contains(p.read(file), g.Example.Command) {
				t.Errorf("%s lacks %q", file, g.Example.Command)
			}
		}
	}
	want := map[string][]uint64{
		"crash: panic: out of luck on seed _": {panicSeed, secondPanicSeed}, "crash: stack overflow": {overflowSeed}, "crash: hang": {loopSeed},
	}
	if diff := cmp.Diff(want, seeds); diff != "" {
		t.Error(diff)
	}
	if !c.Shards[0].Finished || !strings.Contains(p.read("runs.jsonl"), fmt.Sprintf(`"seed":%d,"verdict":"pass"`, panicSeed+5)) {
		t.Error("the campaign did not go on to its last seed")
	}
}
