package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/faultline/faultline/harness/plan"
)

// branchSweep runs a scenario of which each seed has one fault, so that only a branch can have several.
func branchSweep(t *testing.T, name string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "kills.toml")
	text := fmt.Sprintf("name = %q\nprotocol = 'scp'\nnodes = 4\nclients = 2\nduration = '500ms'\nfaults = 'kill'\nmay_stall = true\n", name)
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return "run " + file + " --runtime sim --seed 1 --seeds 60 --shrink-budget 0s"
}

// bugOf returns the seed whose bug the test program has under a plan.
func bugOf(p *plan.Plan) uint64 {
	bug, has := map[string]uint64{"panics": panicSeed, "overflows": overflowSeed}[p.Scenario]
	if has && len(p.Faults) > 1 {
		return bug
	}
	return p.Seed
}

func TestTheCommandOfABranchRepeatsIt(t *testing.T) {
	t.Parallel()
	for name, summary := range map[string]string{"panics": "out of luck", "overflows": "overflowed its stack"} {
		found := launch(t, "", branchSweep(t, name)+" --search guided --fail-fast", t.TempDir()).exits(1, "(a branch)", summary)
		command := regexp.MustCompile(`Repeat, on commit \S*: faultline (.*)`).FindStringSubmatch(found.output.String())[1]
		launch(t, "", command, t.TempDir()).exits(1, summary)
		launch(t, "", "replay "+filepath.Join(found.dir, "latest"), t.TempDir()).exits(1, summary)
		launch(t, "", "report "+found.dir, t.TempDir()).exits(1, summary)
	}
	launch(t, "", branchSweep(t, "panics"), t.TempDir()).exits(0, "seeds 1 to 60")
}

func TestTheCommandOfADenseSeedRepeatsIt(t *testing.T) {
	t.Parallel()
	output := launch(t, "", "run kauri-swarm --seed 1 --seeds 2 --search guided --json", t.TempDir()).exits(0).output.String()
	run := regexp.MustCompile(`("trace_hash":"\w+").*"command":"faultline ([^"]* --seed \d{3,})"`).FindStringSubmatch(output)
	launch(t, "", run[2]+" --json", t.TempDir()).exits(0, run[1])
}

func TestGuidedRunsDoNotDependOnTheWorkers(t *testing.T) {
	t.Parallel()
	sweep := branchSweep(t, "sound") + " --search guided --json --jobs "
	runs := func(jobs string) []string {
		output := launch(t, "", sweep+jobs, t.TempDir()).exits(0, `"branch":true`).output.String()
		return regexp.MustCompile(`"trace_hash":"\w+"`).FindAllString(output, -1)
	}
	if diff := cmp.Diff(runs("1"), runs("3")); diff != "" {
		t.Error(diff)
	}
}

func TestTheCorpusPassesThroughShardsAndNights(t *testing.T) {
	t.Parallel()
	// These shards have none of the regressions and controls.
	night := func(shard int, flags string) string {
		return fmt.Sprintf("campaign --runtime sim --jobs 1 --seed 1 --seeds 30000 --shard %d/10000 %s", shard, flags)
	}
	shards := t.TempDir()
	var most int
	for _, shard := range []int{9998, 9999} {
		p := launch(t, "", night(shard, "--search guided"), filepath.Join(shards, fmt.Sprint(shard))).exits(0, "the guided search has reached")
		curve := p.summary().Searches[0].Curve
		most = max(most, curve[len(curve)-1].States)
	}
	merged := launch(t, "", "report "+shards, t.TempDir()).exits(3, "shard 9998: the guided", "shard 9999: the guided")
	if !strings.Contains(merged.read("index.html"), "States reached over time") {
		t.Error("the page has no plot")
	}
	blind := launch(t, "", night(9999, "--baseline "+merged.dir), t.TempDir()).exits(0)
	next := launch(t, "", night(9999, "--search guided --baseline "+blind.dir), t.TempDir()).exits(0)
	if first := next.summary().Searches[0].Curve[0].States; first <= most || !strings.Contains(next.read("runs.jsonl"), `"branch":true`) {
		t.Errorf("the next night starts from %d states, where one shard had %d, and runs:\n%s", first, most, next.read("runs.jsonl"))
	}
	if err := os.Truncate(filepath.Join(next.dir, "corpus.json.gz"), 100); err != nil {
		t.Fatal(err)
	}
	launch(t, "", night(9999, "--search guided --baseline "+next.dir), t.TempDir()).exits(0, "corpus.json.gz is damaged")
}

func TestOnlyATimeBudgetForASimulatedSwarmIsGuidedByDefault(t *testing.T) {
	t.Parallel()
	const shard = "campaign --shard 9999/10000"
	for line, want := range map[string]bool{
		"run kauri-swarm":                true,
		"run kauri-swarm --search blind": false,
		"run kauri-swarm --seeds 2":      false,
		"run kauri-swarm --faults none":  false,
		"run kauri --duration 5s":        false,
		shard:                            true,
		shard + " --seeds 20000":         false,
	} {
		p := launch(t, "", line+" --seed 1 --runtime sim --jobs 1 --time-budget 1ns", t.TempDir())
		p.exits(0)
		if guided := strings.Contains(p.output.String(), "the guided search has reached"); guided != want {
			t.Errorf("%s: guided is %v:\n%s", line, guided, p.output.String())
		}
	}
}

func TestSearchRefusals(t *testing.T) {
	t.Parallel()
	for line, reason := range map[string]string{
		"run scp-swarm --seeds 9 --search guide":                   "guided",
		"run scp-swarm --search guided":                            "give --time-budget",
		"run scp-swarm --seeds 9 --search guided --runtime docker": "needs the simulator",
		"run scp-fork --seeds 9 --search guided":                   "scripts its own",
	} {
		launch(t, "", line, t.TempDir()).exits(2, reason)
	}
}
