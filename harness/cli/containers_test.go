package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"sync"
	"testing"

	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/internal/testbed"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
)

// fatalBug makes a build of the test program in which fatalNode is "fixed", or dies "otherwise".
const fatalBug = "FAULTLINE_TEST_FATAL_BUG"

// fatalNode ends its whole process on its fifth message, in a way from which Go cannot recover.
type fatalNode struct {
	node.Node
	messages int
}

func withFatalError(honest node.Maker) node.Maker {
	return func(env node.Env) node.Node {
		if env.Self != 1 {
			return honest(env)
		}
		return &fatalNode{Node: honest(env)}
	}
}

func (n *fatalNode) Step(in node.Event, out *node.Effects) {
	if in.Kind == node.Message {
		n.messages++
	}
	if n.messages == 5 {
		switch os.Getenv(fatalBug) {
		case "":
			new(sync.Mutex).Unlock()
		case "otherwise":
			new(sync.RWMutex).Unlock()
		}
	}
	n.Node.Step(in, out)
}

func TestAContainerNodeThatDiesOfAFatalErrorReplaysThroughThatStep(t *testing.T) {
	if exec.Command("docker", "info").Run() != nil {
		t.Skip("no Docker engine answers")
	}
	out := t.TempDir()
	latest := filepath.Join(out, "latest")
	const cause = "unlock of unlocked mutex"
	launch(t, "", fmt.Sprint("run scp --runtime docker --nodes 4 --faults none --duration 2s --seed ", fatalSeed), out).exits(1, cause)
	rec := testbed.Must(folder.LoadRecord(latest))
	fatalSteps := 0
	for i, e := range rec.Each(record.Panic) {
		if e.Num == record.FatalPanic && rec.Trace[i-1].Kind == record.Receive {
			fatalSteps++
		}
	}
	if fatalSteps != 1 {
		t.Fatalf("the record has %d fatal steps", fatalSteps)
	}
	launch(t, "", "replay "+latest, out).exits(1, cause, "replayed to identical outputs")
	launch(t, "export "+fatalBug+"=fixed; ", "replay "+latest, out).exits(3, "diverged", cause)
	launch(t, "export "+fatalBug+"=otherwise; ", "replay "+latest, out).exits(3, "diverged", "Unlock of unlocked RWMutex")
}

func TestOnlyStandardRunsShareTheMachineUnasked(t *testing.T) {
	defer goruntime.GOMAXPROCS(goruntime.GOMAXPROCS(0))
	a := &app{harness: testbed.Harness}
	for _, c := range []struct {
		names, flags string
		options      sweepOptions
		cores, want  int
	}{
		{"scp kauri", "", sweepOptions{seeds: 1}, 8, 2},
		{"scp kauri", "", sweepOptions{seeds: 1}, 1, 1},
		{"scp kauri", "", sweepOptions{seeds: 1, jobs: 1}, 8, 1},
		{"scp kauri", "", sweepOptions{seeds: 2}, 8, 1},
		{"scp kauri", "--nodes 31", sweepOptions{seeds: 1}, 8, 1},
		{"scp kauri-swarm", "", sweepOptions{seeds: 1}, 8, 1},
	} {
		goruntime.GOMAXPROCS(c.cores)
		var sources []pipeline.Source
		for name := range strings.FieldsSeq(c.names) {
			sources = append(sources, pipeline.Source{Label: name, Args: strings.Fields("run " + name + " " + c.flags)})
		}
		if got := a.containerJobs(sources, &c.options); got != c.want {
			t.Errorf("%s %s on %d cores, with %+v: %d jobs, want %d", c.names, c.flags, c.cores, c.options, got, c.want)
		}
	}
}
