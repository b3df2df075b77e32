package lifecycle

import (
	"context"
	"errors"
	"time"

	"github.com/faultline/faultline/harness/internal/faults"
	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/internal/recovery"
)

// driver takes one cluster through the faults, the heal and the recovery.
type driver struct {
	protocol  *registry.Entry
	plan      *plan.Plan
	guarantee record.Guarantee
	cluster   runtime.Cluster
	nemesis   *faults.Executor
	recovery  *recovery.Tracker

	watch      func(Progress)
	progress   Progress
	nextReport time.Duration
	healed     time.Duration
	cuts       []record.Cuts
	outgrown   runtime.OutgrownError
	// decisions counts those seen, so that the record's list need not grow.
	decisions int
}

// runWatched is run, but returns even if a node hangs in it.
func (d *driver) runWatched(ctx context.Context) (trace []record.Event, ended time.Duration, err error) {
	done := make(chan struct{})
	var runErr error
	hangable, canHang := d.cluster.(runtime.Hangable)
	go func() {
		defer close(done)
		growStack(0)
		defer registry.RecoverHook(&runErr)
		if canHang {
			defer hangable.Release()
		}
		runErr = d.run(ctx)
	}()
	if canHang {
		trace, hung, err := hangable.Watch(done)
		if err != nil {
			return nil, 0, err
		}
		if hung {
			return trace, trace[len(trace)-1].At, nil
		}
	}
	<-done
	stoppedEarly := errors.Is(runErr, runtime.ErrOverloaded) || errors.As(runErr, &d.outgrown)
	if runErr != nil && !stoppedEarly {
		return nil, 0, runErr
	}
	ended = d.cluster.Now()
	trace, err = d.cluster.Stop(ctx)
	return trace, ended, err
}

// growStack makes room for a node's calls while the stack is still short. Go would
// otherwise double it several times in each run, adjusting every frame on it.
//
//go:noinline
func growStack(i int) byte {
	var room [24 << 10]byte
	return room[i]
}

func (d *driver) run(ctx context.Context) error {
	if err := d.runUntil(ctx, d.plan.Duration.Std()); err != nil {
		return err
	}
	if err := d.runOvertime(ctx); err != nil {
		return err
	}
	if err := d.heal(ctx); err != nil {
		return err
	}
	for {
		deadline := d.recoveryDeadline()
		if d.nemesis.Operating() {
			deadline = max(d.cluster.Now(), d.nemesis.Due())
		}
		if d.cluster.Now() > deadline {
			return nil
		}
		if err := d.advance(ctx, deadline+1); err != nil {
			return err
		}
	}
}

// runOvertime puts the heal off until the faults that have met no traffic yet have met some.
func (d *driver) runOvertime(ctx context.Context) error {
	const askEvery = 10 * time.Millisecond
	for {
		if err := d.confirm(ctx, d.nemesis.StillIdle()); err != nil {
			return err
		}
		now := d.cluster.Now()
		if len(d.nemesis.StillIdle()) == 0 || now >= d.plan.Duration.Std()*3/2 {
			return nil
		}
		if err := d.apply(ctx, now, d.nemesis.Overtime(now)); err != nil {
			return err
		}
		if err := d.runUntil(ctx, now+askEvery); err != nil {
			return err
		}
	}
}

func (d *driver) runUntil(ctx context.Context, end time.Duration) error {
	for d.cluster.Now() < end {
		if err := d.advance(ctx, end); err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) heal(ctx context.Context) error {
	now := d.cluster.Now()
	actions := d.nemesis.Heal(now)
	if d.protocol.Byzantine.KillAtHeal {
		for id := range d.guarantee.Byzantine.All() {
			actions = append(actions, runtime.Kill{Node: id})
		}
	}
	if err := d.apply(ctx, now, actions); err != nil {
		return err
	}
	// Events from before the heal may still be on their way, and the checker
	// will count them, so the recovery is measured from a moment later.
	d.healed = d.cluster.Now()
	const eventDelay = 50 * time.Millisecond
	if err := d.runUntil(ctx, d.healed+eventDelay); err != nil {
		return err
	}
	d.progress.Healed = true
	d.recovery.Heal(d.cluster.Now())
	return nil
}

// recoveryDeadline returns how long the run must go on, as things stand.
func (d *driver) recoveryDeadline() time.Duration {
	if deadline, owed := d.recovery.Deadline(); owed {
		return deadline
	}
	if d.recovery.ClientsFinished() {
		return 0
	}
	// The clients are promised nothing, but their final reads are worth a short wait.
	return d.healed + 2*d.plan.Workload.Timeout.Std()
}

// apply dates cuts as the nemesis dates its faults, though containers take a moment to follow.
func (d *driver) apply(ctx context.Context, now time.Duration, actions []runtime.Action) error {
	for _, action := range actions {
		if err := d.cluster.Apply(ctx, action); err != nil {
			return err
		}
		if links, ok := action.(runtime.SetLinks); ok {
			d.cuts = append(d.cuts, record.Cuts{At: now, Links: links.Cuts()})
		}
	}
	return nil
}

// stepNemesis lets the nemesis act if its time has come.
func (d *driver) stepNemesis(ctx context.Context) error {
	now := d.cluster.Now()
	if now < d.nemesis.Due() {
		return nil
	}
	if err := d.confirm(ctx, d.nemesis.IneffectiveFaults(now)); err != nil {
		return err
	}
	return d.apply(ctx, now, d.nemesis.Step(now))
}

// confirm tells the nemesis which of the faults have acted.
func (d *driver) confirm(ctx context.Context, faults []plan.FaultID) error {
	for _, fault := range faults {
		acted, err := d.cluster.Acted(ctx, fault)
		if err != nil {
			return err
		}
		if acted {
			d.nemesis.Confirm(fault)
		}
	}
	return nil
}

// advance waits for one live event, for the nemesis's next move, or for the deadline.
func (d *driver) advance(ctx context.Context, deadline time.Duration) error {
	if err := d.stepNemesis(ctx); err != nil {
		return err
	}
	e, arrived, err := d.cluster.Next(ctx, min(deadline, d.nextReport, d.nemesis.Due()))
	if arrived {
		d.nemesis.Observe(&e)
		d.recovery.Observe(&e)
		d.count(&e)
	}
	d.progress.Now = d.cluster.Now()
	if d.progress.Now >= d.nextReport {
		d.nextReport = d.progress.Now.Truncate(time.Second) + time.Second
		if d.watch != nil {
			d.watch(d.progress)
		}
	}
	return err
}

func (d *driver) count(e *record.Event) {
	switch e.Kind {
	case record.Complete:
		d.progress.Operations++
	case record.Decide:
		d.decisions++
		if !d.guarantee.Byzantine.Has(e.Actor) {
			d.progress.Commits = max(d.progress.Commits, e.Num)
		}
	}
}
