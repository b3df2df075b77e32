package lifecycle

import (
	"context"
	"fmt"
	"time"

	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/internal/recovery"
)

// Progress is how far a run has come.
type Progress struct {
	Now        time.Duration
	Commits    uint64
	Operations int
	Healed     bool
}

// Execute runs a valid plan to its end. It calls watch, if not nil, about once
// for each second of the run. The record is valid until the runtime's next run.
func (h *Harness) Execute(ctx context.Context, rt runtime.Runtime, p *plan.Plan, watch func(Progress)) (_ *record.Record, err error) {
	defer registry.RecoverHook(&err)
	proto, err := h.Protocols.Find(p.Protocol)
	if err != nil {
		return nil, err
	}
	traits := rt.Traits(p)
	guarantee, err := guaranteeOf(proto, p, traits)
	if err != nil {
		return nil, err
	}
	d := &driver{
		protocol: proto, plan: p, guarantee: guarantee, watch: watch,
		nemesis: proto.Nemesis().Start(p), recovery: recovery.NewTracker(p, guarantee),
	}
	if traits.SeesForgeries {
		d.nemesis.AwaitAttacks()
	}
	d.cluster, err = rt.Start(ctx, p, d.nemesis.Absent())
	if err != nil {
		return nil, err
	}
	trace, ended, err := d.runWatched(ctx)
	if err != nil {
		return nil, err
	}
	rec := &record.Record{
		Header: record.Header{
			Runtime: traits.Name, Crypto: traits.Crypto, Build: h.Build, Guarantee: d.recovery.Guarantee(),
			Healed: ended, Ended: ended, Faults: d.nemesis.Outcomes(trace, ended), Cuts: d.cuts, Outgrown: string(d.outgrown),
		},
		Plan:      p,
		Trace:     trace,
		Decisions: make([]record.Decision, 0, d.decisions),
		History:   make([]record.Operation, 0, d.progress.Operations+len(p.Clients)),
	}
	if d.progress.Healed {
		rec.Healed = d.healed
	}
	return rec, rec.Index()
}

func guaranteeOf(proto *registry.Entry, p *plan.Plan, traits runtime.Traits) (record.Guarantee, error) {
	g, err := proto.Nemesis().Guarantee(p)
	if err != nil {
		return g, fmt.Errorf("working out which nodes must make progress: %w", err)
	}
	g.Log = proto.Log
	g.Polled = proto.Polled()
	// A client may have to wait out one operation before it sends a new one.
	clientWait := (p.Workload.Timeout + p.Workload.Retry).Std()
	g.Within = traits.Recovery + proto.ProgressBound(p, traits.Delay) + clientWait
	return g, nil
}
