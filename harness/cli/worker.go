package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/folder"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/harness/sim"
	"github.com/faultline/faultline/harness/sweep"
	"github.com/faultline/faultline/reports"
)

// batch is what every worker of a sweep is told.
type batch struct {
	Sources []source
	Runtime string
	Out     string
	// Brief says that a seed which passes keeps no folder, as the seed can make it again.
	Brief       bool
	CheckBudget int
	Notes       []string
}

// independentEvery is the share of a brief sweep's seeds on which porcupine also runs with no hints.
const independentEvery = 50

// worker takes a job from its seed to its run folder.
type worker struct {
	batch
	harness  *harness.Harness
	planners []planner
	runtime  runtime.Runtime
	watch    func(*plan.Plan, harness.Progress)
	hung     bool
}

func newWorker(h *harness.Harness, b batch, rt runtime.Runtime) (*worker, error) {
	w := &worker{batch: b, harness: h, runtime: rt}
	for i := range b.Sources {
		planner, err := b.Sources[i].open(h)
		if err != nil {
			return nil, err
		}
		w.planners = append(w.planners, planner)
	}
	return w, nil
}

func (w *worker) Close() error { return w.runtime.Close() }

// Spent implements sweep.Reusable: a simulated node that hung goes on spinning.
func (w *worker) Spent() bool { return w.hung }

func (w *worker) Do(ctx context.Context, job sweep.Job) (finding.Run, error) {
	p, err := w.planners[job.Source](job.Seed)
	if err != nil {
		return finding.Run{}, err
	}
	var watch func(harness.Progress)
	if w.watch != nil {
		watch = func(progress harness.Progress) { w.watch(p, progress) }
	}
	rec, err := w.harness.Execute(ctx, w.runtime, p, watch)
	if err != nil {
		return finding.Run{}, err
	}
	w.hung = leftSpinning(rec)
	var dir string
	if !w.Brief {
		if dir, err = saveRecord(w.Out, rec); err != nil {
			return finding.Run{}, err
		}
	}
	run, err := w.harness.Judge(rec, harness.Scrutiny{Independent: !w.Brief || job.Seed%independentEvery == 0, Budget: w.CheckBudget})
	if err != nil {
		return finding.Run{}, err
	}
	run.Dir, run.Notes, run.Command = dir, w.Notes, w.command(job)
	if p.Note != "" {
		run.Notes = append(slices.Clip(run.Notes), p.Note)
	}
	if w.Brief {
		if run.Verdict == finding.Pass && run.Expect == "" || slices.Contains(job.Plenty, sweep.GroupKey(&run)) {
			run.Passed = nil
			return run, nil
		}
		run.Dir, err = saveRecord(w.Out, rec)
	}
	if err == nil {
		err = publish(w.harness, rec, &run)
	}
	if err != nil {
		run.Fail(err)
	}
	return run, nil
}

// leftSpinning reports whether the simulator gave up on a step, which then never stops.
func leftSpinning(rec *record.Record) bool {
	return len(rec.Trace) > 0 && rec.Trace[len(rec.Trace)-1].Kind == record.Hang
}

// saveRecord puts the record in a new run folder.
func saveRecord(out string, rec *record.Record) (dir string, err error) {
	if dir, err = folder.Create(out, fmt.Sprintf("%s-%s-%d", rec.Plan.Scenario, rec.Runtime, rec.Plan.Seed)); err != nil {
		return "", err
	}
	return dir, folder.SaveRecord(dir, rec)
}

// publish adds the summary and the report to the run's folder.
func publish(h *harness.Harness, rec *record.Record, run *finding.Run) error {
	proto, err := h.Protocols.Find(rec.Plan.Protocol)
	if err != nil {
		return err
	}
	run.Replay = commandLine("replay", run.Dir)
	if err := folder.SaveResult(run); err != nil {
		return err
	}
	in := reports.Input{
		Record: rec, Run: *run, Structure: proto.Structure,
		Describe: func(e record.Event) string { return proto.DescribeMessage(rec.Plan, e) },
	}
	if run.Shrunk != "" {
		if in.Shrunk, err = readPlan(filepath.Join(run.Dir, folder.ShrunkFile)); err != nil {
			return err
		}
	}
	var page bytes.Buffer
	if err := reports.WriteRun(&page, in); err != nil {
		return err
	}
	return folder.WriteFile(filepath.Join(run.Dir, folder.ReportFile), page.Bytes())
}

const (
	workerArgument = "sweep-worker"
	// Nearly all that a run allocates dies with it, so collecting seldom is cheap.
	workerGCPercent = 400
	// Go's own limit would let every worker take two gigabytes before it failed.
	workerMaxStack = 128 << 20
)

func (a *app) workerCommand() *cobra.Command {
	return &cobra.Command{
		Use: workerArgument, Hidden: true, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			debug.SetGCPercent(workerGCPercent)
			debug.SetMaxStack(workerMaxStack)
			return blameEnvironment(sweep.Serve(os.Stdin, a.stdout, func(setup json.RawMessage) (sweep.Reusable[sweep.Job, finding.Run], error) {
				var b batch
				if err := json.Unmarshal(setup, &b); err != nil {
					return nil, err
				}
				return newWorker(a.harness, b, sim.New(a.harness.Program))
			}))
		},
	}
}
