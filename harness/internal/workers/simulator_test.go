package workers

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/internal/subprocess"
	"github.com/faultline/faultline/harness/internal/sweep"
	"github.com/faultline/faultline/harness/internal/testbed"
)

// The seeds on which the test worker misbehaves.
const (
	slowSeed = iota + 1_000_000
	fatalSeed
	refusedSeed
	endlessSeed
	spendingSeed
	failingSeed
)

type testWorker struct{ spent bool }

func (w *testWorker) Do(_ context.Context, job pipeline.Job) (pipeline.Result, error) {
	switch job.Seed {
	case slowSeed:
		time.Sleep(100 * time.Millisecond)
	case fatalSeed:
		panic("out of stack")
	case refusedSeed:
		return pipeline.Result{}, errors.New("no such plan")
	case endlessSeed:
		time.Sleep(time.Hour)
	case spendingSeed:
		w.spent = true
	case failingSeed:
		return pipeline.Result{Run: finding.Run{Seed: job.Seed, Verdict: finding.Violation}}, nil
	}
	return pipeline.Result{Run: finding.Run{Seed: job.Seed, Verdict: finding.Pass, Faults: map[string]int{}, Commits: uint64(os.Getpid())}}, nil
}

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == Argument {
		w := new(testWorker)
		testbed.Must(0, subprocess.Serve(func(setup) subprocess.Handler[pipeline.Job, pipeline.Result] {
			return subprocess.Handler[pipeline.Job, pipeline.Result]{Do: w.Do, NeedsExit: func() bool { return w.spent }, EndsBatch: mayEndSweep}
		}))
		return
	}
	m.Run()
}

func seeds(list ...uint64) iter.Seq[pipeline.Job] {
	var jobs []pipeline.Job
	for _, seed := range list {
		jobs = append(jobs, pipeline.Job{Seed: seed})
	}
	return slices.Values(jobs)
}

func start(t *testing.T, count int) []sweep.Worker {
	config := pipeline.Config{Sources: []pipeline.Source{pipeline.FromScenario("scp", testbed.Load("scp"), nil)}}
	workers := InSimulator(testbed.Harness, config, count, false)
	t.Cleanup(func() { _ = Close(workers) })
	return workers
}

func runAll(t *testing.T, processes, stopAfter int, jobs iter.Seq[pipeline.Job]) (outcomes []sweep.Outcome) {
	sweep.Run(t.Context(), start(t, processes), jobs, nil, new(sweep.Totals).SkipSaving, func(o sweep.Outcome) bool {
		outcomes = append(outcomes, o)
		return len(outcomes) != stopAfter
	})
	return outcomes
}

func TestOutcomesComeInTheOrderOfTheJobs(t *testing.T) {
	want := []uint64{1, slowSeed, 2, 3, 4, 5}
	var got []uint64
	for _, o := range runAll(t, 3, 0, seeds(want...)) {
		got = append(got, o.Run.Seed)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestAWorkerThatDiesFailsOnlyItsSeed(t *testing.T) {
	o := runAll(t, 1, 0, seeds(fatalSeed, refusedSeed, spendingSeed, 1))
	switch {
	case len(o) != 4 || o[2].Err != nil || o[3].Err != nil:
		t.Fatalf("got %+v", o)
	case o[0].Err == nil || !strings.Contains(o[0].Err.Error(), "out of stack") || o[1].Err == nil:
		t.Errorf("the errors are %v and %v", o[0].Err, o[1].Err)
	case o[2].Run.Commits == o[3].Run.Commits:
		t.Error("a spent process got another job")
	}
}

func TestTroubleInTheMiddleOfABatchCostsOnlyItsSeed(t *testing.T) {
	want := make([]uint64, 3000)
	for i := range want {
		want[i] = uint64(i)
	}
	want[500], want[501], want[900], want[1300], want[1700], want[2100] = fatalSeed, fatalSeed, refusedSeed, spendingSeed, failingSeed, slowSeed
	outcomes := runAll(t, 2, 0, seeds(want...))
	if len(outcomes) != len(want) {
		t.Fatalf("%d outcomes", len(outcomes))
	}
	for i, o := range outcomes {
		_, died := errors.AsType[*subprocess.Death](o.Err)
		if o.Job.Seed != want[i] || died != (want[i] == fatalSeed) || o.Run.Seed != want[i] || (o.Err != nil) != (o.Run.Verdict == finding.Error) || o.Err != nil && !died && want[i] != refusedSeed {
			t.Fatalf("job %d, of seed %d: %+v", i, want[i], o)
		}
	}
}

func TestABatchEndsAtARunThatDidNotPass(t *testing.T) {
	worker := start(t, 1)[0]
	if o := worker.DoBatch(t.Context(), slices.Collect(seeds(failingSeed, endlessSeed))); len(o) != 1 || o[0].Run.Verdict != finding.Violation {
		t.Errorf("got %+v", o)
	}
}

func TestEmptyListsSurviveTheJourney(t *testing.T) {
	text, err := json.Marshal(runAll(t, 1, 0, seeds(1))[0].Run)
	if err != nil || strings.Contains(string(text), "null") {
		t.Errorf("got %s, %v", text, err)
	}
}

func TestStoppingKillsTheRunsUnderWay(t *testing.T) {
	if o := runAll(t, 2, 1, seeds(1, endlessSeed, 2)); len(o) != 1 {
		t.Errorf("got %+v", o)
	}
}
