package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/internal/faults"
	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/workloads/register"
)

const (
	ms     = plan.Duration(time.Millisecond)
	second = plan.Duration(time.Second)
	// Restarts and the log both grow with a run, so replaying it all would cost the square of its length.
	longestWithoutSnapshots = 60 * second
)

// choices holds a value for each thing that a scenario may leave out.
type choices struct {
	duration plan.Duration
	machine  plan.Machine
	workload plan.Workload
	clients  int
	rate     int
}

var defaults = choices{
	duration: 20 * second,
	machine:  plan.Machine{Latency: 2 * ms, Jitter: 2 * ms, Sync: 2 * ms},
	workload: plan.Workload{Name: register.Name, Keys: 5, Timeout: 2 * second, Retry: 500 * ms},
	clients:  10, rate: 40,
}

// mostAttempts bounds the draws of one seed in search of a plan in which every required fault can act.
const mostAttempts = 64

// Plan makes every choice that the scenario leaves to the seed.
func (s *Scenario) Plan(protocols registry.List, seed uint64) (_ *plan.Plan, err error) {
	defer registry.RecoverHook(&err)
	proto, err := s.protocol(protocols)
	if err != nil {
		return nil, err
	}
	if err := s.validateText(); err != nil {
		return nil, err
	}
	// The seed may have drawn too small a cluster, or faults that leave another no room.
	for attempt := 0; ; attempt++ {
		p, leftOut, err := s.draw(proto, seed, attempt)
		if err != nil {
			return nil, err
		}
		if len(leftOut) == 0 || !s.requiresFaults() {
			noteLeftOut(p, leftOut)
			return p, nil
		}
		if attempt == mostAttempts {
			return nil, fmt.Errorf("the fault %q cannot act: %w", leftOut[0].Kind, leftOut[0].Reason)
		}
	}
}

func (s *Scenario) draw(proto *registry.Entry, seed uint64, attempt int) (*plan.Plan, []faults.LeftOut, error) {
	// A later attempt may need a larger cluster.
	if s.Swarm && proto.CrashOnlyLibrary() && attempt == 0 {
		s = s.oftenSmall(seed)
	}
	p, err := s.planWithoutFaults(proto, seed, attempt)
	if err != nil {
		return nil, nil, err
	}
	s, err = s.withAttack(p, proto.Nemesis())
	if err != nil {
		return nil, nil, err
	}
	if s.Swarm && proto.Vary != nil {
		proto.Vary(p, plan.Stream(seed, "settings"))
	}
	if s.Twins != nil {
		if err := s.Twins.addTo(p, proto, s.Duration == nil); err != nil {
			return nil, nil, err
		}
	}
	// Generators look at the settings, and may add nodes that need some of their own.
	if err := proto.Complete(p); err != nil {
		return nil, nil, s.explainLongTimer(p, err)
	}
	var span plan.Duration
	if s.drawsExtremes(proto) {
		s.slowNetwork(p, proto)
		span = s.lengthen(p)
	}
	nodes := len(p.Nodes)
	leftOut, err := s.addFaults(p, proto.Nemesis(), span, attempt)
	if err == nil && len(p.Nodes) > nodes {
		err = proto.Complete(p)
	}
	return p, leftOut, err
}

// explainLongTimer names the cause of a timer that is over its limit though the scenario does not set it.
func (s *Scenario) explainLongTimer(p *plan.Plan, err error) error {
	timer, tooLong := errors.AsType[*plan.TooLongError](err)
	setsTimer := func(n plan.Node) bool { return n.Settings[timer.Key] != "" }
	if !tooLong || s.Settings[timer.Key] != "" || slices.ContainsFunc(s.Members, setsTimer) {
		return err
	}
	cause := "[machine] is too slow"
	isTimer := func(value plan.Setting) bool {
		_, err := time.ParseDuration(string(value))
		return err == nil
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(s.Settings)), isTimer) {
		cause += ", or a timer under [settings] too long"
	}
	return fmt.Errorf("%s: one hop takes %v, and the protocol's %s would grow to %v, over its limit of %v", cause, p.Hop(), timer.Key, timer.Value, timer.Limit)
}

func (s *Scenario) planWithoutFaults(proto *registry.Entry, seed uint64, attempt int) (*plan.Plan, error) {
	fallback := defaults
	if s.Twins != nil {
		fallback = twinsChoices(proto.Twins)
	}
	if len(proto.Workloads) > 0 {
		fallback.workload.Name = proto.Workloads[0]
	}
	if s.Swarm {
		fallback = drawChoices(seed, proto.SwarmWorkloads())
	}
	if s.drawsExtremes(proto) {
		fallback = withExtremes(fallback, seed)
	}
	p := &plan.Plan{
		Format: plan.Format, Scenario: s.Name, Protocol: s.Protocol, Seed: seed, Expect: s.Expect,
		Duration: valueOr(s.Duration, fallback.duration), Crypto: cmp.Or(s.Crypto, plan.ModelCrypto),
		Settings: maps.Clone(s.Settings), MayStall: s.MayStall || s.Swarm || s.Twins != nil,
		Machine: plan.Machine{
			Latency: valueOr(s.Machine.Latency, fallback.machine.Latency), Jitter: valueOr(s.Machine.Jitter, fallback.machine.Jitter),
			Sync: valueOr(s.Machine.Sync, fallback.machine.Sync), Uplink: s.Machine.Uplink, CPU: s.Machine.CPU,
		},
		Workload: plan.Workload{
			Name: cmp.Or(s.Workload, fallback.workload.Name), Keys: valueOr(s.Keys, fallback.workload.Keys), LocalReads: s.LocalReads,
			Skew:    valueOr(s.Skew, fallback.workload.Skew),
			Timeout: valueOr(s.Timeout, fallback.workload.Timeout),
			Retry:   valueOr(s.Retry, fallback.workload.Retry),

			SnapshotEvery: fallback.workload.SnapshotEvery, OrderRetries: fallback.workload.OrderRetries,
		},
	}
	// Reading every one of a few keys costs next to nothing.
	const fewKeys = 100
	p.Workload.SkipUnusedKeys = p.Workload.Keys > fewKeys
	if err := cmp.Or(s.addNodes(p, proto, attempt), s.addClients(p, fallback)); err != nil {
		return nil, err
	}
	if err := s.routeClients(p, proto); err != nil {
		return nil, err
	}
	p.Workload.Snapshots = p.Duration > longestWithoutSnapshots || p.Workload.SnapshotEvery > 0
	if s.LocalReads {
		addNote(p, "Single nodes answer reads from their own state, which is unsafe on purpose.")
	}
	return p, p.Validate()
}
