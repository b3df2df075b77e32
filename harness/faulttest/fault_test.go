package faulttest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/faultline/faultline/harness/faulttest"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/nemesis"
)

// erase has the node that serves delete its first keys, which loses acknowledged writes.
var erase = nemesis.Kind{
	Name:   "erase",
	Params: []string{"keys"},
	Demand: func(f *nemesis.Active) nemesis.Demands {
		return nemesis.Demands{Actions: nemesis.Tell(plan.SetOf(0), "erase "+string(f.Params["keys"]))}
	},
	Check: func(_ *plan.Plan, f *plan.Fault) error {
		params := f.Params.Reader()
		params.Int("keys", 1, 1, 100)
		return params.Finish()
	},
	Draw: func(d *nemesis.Dice, f *plan.Fault) error {
		f.Params = plan.Settings{"keys": nemesis.OneOf[plan.Setting](d, "32", "64")}
		return nil
	},
}

// withOwnFaults is the sound toy, with faults that work and faults that do not.
func withOwnFaults() protocol.Protocol {
	tell := func(name plan.FaultKind, to plan.ID) nemesis.Kind {
		return nemesis.Kind{Name: name, Demand: func(*nemesis.Active) nemesis.Demands {
			return nemesis.Demands{Actions: nemesis.Tell(plan.SetOf(to), "hello")}
		}}
	}
	panicking := nemesis.Kind{Name: "panicking", Demand: func(*nemesis.Active) nemesis.Demands { panic("no demand") }}
	return protocol.Protocol{
		Name: "erasable", CrashOnly: true, Log: record.NoLog, Workloads: []string{"register"},
		Node:   func(env node.Env) node.Node { return erasable{&toy{env: env, flaw: sound}} },
		Faults: []nemesis.Kind{erase, tell("ignored", 0), tell("astray", 99), panicking},
	}
}

type erasable struct{ *toy }

func (e erasable) Step(in node.Event, out *node.Effects) {
	if in.Kind != node.Action {
		e.toy.Step(in, out)
		return
	}
	var keys uint64
	_, _ = fmt.Sscanf(string(in.Data), "erase %d", &keys) // Any other command erases nothing.
	for key := range keys {
		out.Delete(values.Key(key))
		out.Evidence(in.Fault, "keys erased")
	}
}

func TestAProtocolsOwnFaultIsDrawnReplayedAndShrunk(t *testing.T) {
	r := faulttest.Try(t, "erasable-swarm", flags(t, "--faults", "erase,delay", "--seeds", "20", "--fail-fast")...)
	run := r.Runs[len(r.Runs)-1]
	if run.Verdict != finding.Violation || run.Findings[0].Checker != "linearizability" || run.Faults["erase"] == 0 {
		t.Fatalf("erasing keys should lose a write:\n%s", r.Output)
	}
	rec := faulttest.Record(t, run)
	if rec.Rerun == nil || run.Tripped("determinism") {
		t.Errorf("the journal did not replay:\n%s", r.Output)
	}
	shrunk := regexp.MustCompile(`Shrunk plan:\s+(\S+)`).FindStringSubmatch(r.Output)
	if shrunk == nil {
		t.Fatalf("nothing was shrunk:\n%s", r.Output)
	}
	file, err := os.ReadFile(shrunk[1])
	if err != nil {
		t.Fatal(err)
	}
	small, err := plan.Unmarshal(file)
	if err != nil || len(small.Faults) != 1 || small.Faults[0].Params.Reader().Int("keys", 100, 1, 100) > 4 {
		t.Errorf("the shrunk plan should erase a few keys once (%v):\n%s", err, file)
	}
}

func TestAnActionThatNoNodeCarriesOutIsNoPass(t *testing.T) {
	r := faulttest.Try(t, "erasable", flags(t, "--faults", "ignored")...)
	if r.Verdict != finding.Inconclusive {
		t.Errorf("the verdict is %s:\n%s", r.Verdict, r.Output)
	}
}

func TestAMistakeInAFaultIsAnErrorThatNamesIt(t *testing.T) {
	for fault, want := range map[string]string{"panicking": `fault "panicking"`, "astray": "a node that is not in the plan"} {
		var r faulttest.Result
		failure := failureOf(t, func(t2 testing.TB) { r = faulttest.Try(t2, "erasable", flags(t, "--faults", fault)...) })
		wantAll(t, failure+r.Output, want)
	}
}

func TestSetReachesThePlanAndTheRepeatCommand(t *testing.T) {
	file := filepath.Join(t.TempDir(), "mine.toml")
	if err := os.WriteFile(file, []byte("protocol = 'sound'"), 0o600); err != nil {
		t.Fatal(err)
	}
	run := faulttest.Run(t, file, flags(t, "--set", "nodes=5", "--set", "machine.latency=7ms", "--set", "topology=flat")...).Runs[0]
	p := faulttest.Record(t, run).Plan
	if len(p.Nodes) != 5 || p.Machine.Latency.String() != "7ms" {
		t.Errorf("the plan has %d nodes and a latency of %v", len(p.Nodes), p.Machine.Latency)
	}
	wantAll(t, run.Command, "--set nodes=5", "--set machine.latency=7ms")
}
