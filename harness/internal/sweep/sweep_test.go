package sweep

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

func (w *testWorker) Do(_ context.Context, job Job) (finding.Run, error) {
	switch job.Seed {
	case slowSeed:
		time.Sleep(100 * time.Millisecond)
	case fatalSeed:
		panic("out of stack")
	case refusedSeed:
		return finding.Run{}, errors.New("no such plan")
	case endlessSeed:
		time.Sleep(time.Hour)
	case spendingSeed:
		w.spent = true
	case failingSeed:
		return finding.Run{Seed: job.Seed, Verdict: finding.Violation}, nil
	}
	return finding.Run{Seed: job.Seed, Verdict: finding.Pass, Faults: map[string]int{}, Commits: uint64(os.Getpid())}, nil
}

func (w *testWorker) Spent() bool { return w.spent }

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "serve" {
		if err := ServeRuns(func(struct{}) (Reusable[Job, finding.Run], error) { return new(testWorker), nil }); err != nil {
			panic(err)
		}
		return
	}
	m.Run()
}

func seeds(list ...uint64) iter.Seq[Job] {
	var jobs []Job
	for _, seed := range list {
		jobs = append(jobs, Job{Seed: seed})
	}
	return slices.Values(jobs)
}

func newProcess() Worker {
	return &Process[struct{}]{Child[struct{}, Job, finding.Run]{Args: []string{"serve"}}}
}

func sweep(t *testing.T, processes, stopAfter int, jobs iter.Seq[Job]) (outcomes []Outcome) {
	workers := make([]Worker, processes)
	for i := range workers {
		workers[i] = newProcess()
		t.Cleanup(func() { _ = workers[i].Close() })
	}
	Run(t.Context(), workers, jobs, new(Tally).Plenty, func(o Outcome) bool {
		outcomes = append(outcomes, o)
		return len(outcomes) != stopAfter
	})
	return outcomes
}

func TestOutcomesComeInTheOrderOfTheJobs(t *testing.T) {
	want := []uint64{1, slowSeed, 2, 3, 4, 5}
	var got []uint64
	for _, o := range sweep(t, 3, 0, seeds(want...)) {
		got = append(got, o.Run.Seed)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestAWorkerThatDiesFailsOnlyItsSeed(t *testing.T) {
	o := sweep(t, 1, 0, seeds(fatalSeed, refusedSeed, spendingSeed, 1))
	switch {
	case len(o) != 4 || o[2].Err != nil || o[3].Err != nil:
		t.Fatalf("got %+v", o)
	case o[0].Err == nil || !strings.Contains(o[0].Err.Error(), "out of stack") || o[1].Err == nil:
		t.Errorf("the errors are %v and %v", o[0].Err, o[1].Err)
	case o[2].Run.Commits == o[3].Run.Commits:
		t.Error("a spent process got another job")
	}
}

func TestTroubleInTheMiddleOfATurnCostsOnlyItsSeed(t *testing.T) {
	want := make([]uint64, 3000)
	for i := range want {
		want[i] = uint64(i)
	}
	want[500], want[501], want[900], want[1300], want[1700], want[2100] = fatalSeed, fatalSeed, refusedSeed, spendingSeed, failingSeed, slowSeed
	outcomes := sweep(t, 2, 0, seeds(want...))
	if len(outcomes) != len(want) {
		t.Fatalf("%d outcomes", len(outcomes))
	}
	for i, o := range outcomes {
		_, died := errors.AsType[*Death](o.Err)
		if o.Job.Seed != want[i] || died != (want[i] == fatalSeed) || (o.Err == nil) != (o.Run.Seed == want[i]) || o.Err != nil && !died && want[i] != refusedSeed {
			t.Fatalf("job %d, of seed %d: %+v", i, want[i], o)
		}
	}
}

func TestATurnEndsAtARunThatDidNotPass(t *testing.T) {
	worker := newProcess()
	defer func() { _ = worker.Close() }()
	if o := worker.Take(t.Context(), slices.Collect(seeds(failingSeed, endlessSeed))); len(o) != 1 || o[0].Run.Verdict != finding.Violation {
		t.Errorf("got %+v", o)
	}
}

func TestEmptyListsSurviveTheJourney(t *testing.T) {
	text, err := json.Marshal(sweep(t, 1, 0, seeds(1))[0].Run)
	if err != nil || strings.Contains(string(text), "null") {
		t.Errorf("got %s, %v", text, err)
	}
}

func TestStoppingKillsTheRunsUnderWay(t *testing.T) {
	if o := sweep(t, 2, 1, seeds(1, endlessSeed, 2)); len(o) != 1 {
		t.Errorf("got %+v", o)
	}
}

func TestVerdictOfASweep(t *testing.T) {
	runs := func(count int, protocol string, verdict finding.Verdict) []finding.Run {
		return slices.Repeat([]finding.Run{{Protocol: protocol, Verdict: verdict}}, count)
	}
	tripped := finding.Run{Expect: "agreement", Verdict: finding.Violation, Findings: []finding.Finding{{Checker: "agreement", Verdict: finding.Violation}}}
	for name, c := range map[string]struct {
		runs []finding.Run
		want finding.Verdict
	}{
		"no run":                   {nil, finding.Inconclusive},
		"1% inconclusive":          {slices.Concat(runs(99, "a", finding.Pass), runs(1, "a", finding.Inconclusive)), finding.Pass},
		"over 1%":                  {slices.Concat(runs(98, "a", finding.Pass), runs(1, "a", finding.Inconclusive)), finding.Inconclusive},
		"over 1% of one protocol":  {slices.Concat(runs(999, "a", finding.Pass), runs(1, "b", finding.Inconclusive)), finding.Inconclusive},
		"an error":                 {slices.Concat(runs(1, "a", finding.Error), runs(9, "a", finding.Inconclusive)), finding.Error},
		"a violation and an error": {slices.Concat(runs(1, "a", finding.Violation), runs(9, "b", finding.Error)), finding.Violation},
		"a control that trips":     {[]finding.Run{tripped}, finding.Pass},
		"a control that passes":    {[]finding.Run{{Expect: "agreement", Verdict: finding.Pass}}, finding.Violation},
	} {
		var tally Tally
		for i := range c.runs {
			tally.Add(&c.runs[i])
		}
		if got := tally.Verdict(); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
