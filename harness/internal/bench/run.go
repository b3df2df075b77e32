package bench

import (
	"cmp"
	"context"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/internal/sim"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/internal/process"
)

// Bench runs setups, one after another.
type Bench struct {
	kauri   *registry.Entry
	harness lifecycle.Harness
	sim     *sim.Runtime
	running Setup
}

// New returns a bench for Kauri, or for a variant with its messages, points and settings.
func New(kauri protocol.Protocol) (*Bench, error) {
	protocols, err := registry.New(kauri)
	if err != nil {
		return nil, err
	}
	b := &Bench{kauri: &protocols[0], harness: lifecycle.Harness{Protocols: protocols}}
	b.sim = sim.New(func(p *plan.Plan, crypto plan.Crypto) (*process.NodeFactory, error) {
		factory, err := b.harness.Program(p, crypto)
		if err == nil {
			factory.Size = b.running.wireSize
		}
		return factory, err
	})
	b.sim.AllowOverload = true
	return b, nil
}

// Run measures a setup and checks the run. An error is the setup's fault, or the context's.
func (b *Bench) Run(ctx context.Context, s Setup) (Result, error) {
	e, err := s.prepare()
	if err != nil {
		return Result{}, err
	}
	if err := b.harness.Validate(e.plan); err != nil {
		return Result{}, err
	}
	rec, blocks, err := b.simulate(ctx, e)
	if err != nil {
		return Result{}, err
	}
	r := e.measure(blocks)
	r.Verdict = finding.Pass
	r.Findings = []finding.Finding{}
	for _, c := range []checker.Checker{checker.Agreement, checker.Chain, checker.Crash, e.activity(blocks)} {
		f := c.Run(rec)
		if f.Verdict != finding.Pass && f.Verdict != finding.NotJudged {
			r.Verdict = finding.Worse(r.Verdict, f.Verdict)
			r.Findings = append(r.Findings, f)
		}
	}
	return r, nil
}

// simulate has no heal and no recovery, which would cost more than the measurement.
func (b *Bench) simulate(ctx context.Context, e *experiment) (*record.Record, *timeline, error) {
	b.running = e.Setup
	rec := &record.Record{Plan: e.plan, Header: record.Header{Runtime: runtime.Sim, Crypto: e.plan.Crypto}}
	rec.Guarantee.Byzantine, _ = b.kauri.Nemesis().Faulty(e.plan)
	b.sim.Forget = func(e record.Event) bool { return !isJudged(e, rec.Guarantee.Byzantine) }
	cluster, err := b.sim.Start(ctx, e.plan, nil)
	if err != nil {
		return nil, nil, err
	}
	blocks := &timeline{byzantine: rec.Guarantee.Byzantine, confirmations: (e.Nodes-1)/3 + 1}
	faults := b.kauri.Nemesis().Start(e.plan)
	end := e.plan.Duration.Std()
	for !e.hasLastBlock(blocks) {
		event, found, err := cluster.Next(ctx, min(end, faults.Due()))
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return nil, nil, err
		}
		if found {
			blocks.observe(&event)
			continue
		}
		if cluster.Now() >= end {
			break
		}
		for _, action := range faults.Step(cluster.Now()) {
			if err := cluster.Apply(ctx, action); err != nil {
				return nil, nil, err
			}
		}
	}
	rec.Ended = cluster.Now()
	rec.Trace, err = cluster.Stop(ctx)
	if err != nil {
		return nil, nil, err
	}
	rec.Faults = faults.Outcomes(rec.Trace, rec.Ended)
	return rec, blocks, rec.Index()
}

// isJudged picks what the bench's checkers read, and the evidence of faults. The rest of a large run's trace would fill gigabytes.
func isJudged(e record.Event, byzantine plan.Set) bool {
	switch e.Kind {
	case record.Decide, record.Down, record.Panic, record.Log, record.Hang:
		return true
	case record.Receive:
		return byzantine.Has(e.Peer)
	}
	return e.Fault != 0
}

func (e *experiment) hasLastBlock(blocks *timeline) bool {
	return e.Duration == 0 && len(blocks.confirmed) >= e.last
}
