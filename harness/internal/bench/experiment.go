package bench

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri"
	"github.com/faultline/faultline/workloads/register"
)

// experiment is a setup with every choice made.
type experiment struct {
	Setup
	estimate kauri.Estimate
	// plan has no clients: its leader proposes empty blocks as fast as the stretch
	// allows, and the uplinks charge for full ones.
	plan *plan.Plan
	// onset is when commits have become steady, and the faults strike.
	onset time.Duration
	// Without a Duration the blocks above first, up to last, are measured.
	first, last int
}

func (s Setup) prepare() (*experiment, error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	if s.Crashes+s.Byzantine > 0 {
		s.Duration = cmp.Or(s.Duration, faultyDuration)
	}
	e := &experiment{Setup: s, estimate: s.model().Estimate(min(s.Fanout, s.Nodes-1), s.Stretch)}
	stretch := e.estimate.Stretch
	latency := e.estimate.Latency()
	// QCs can come in bursts of one stretch, so only whole stretches give a true rate.
	const leastBlocks, roundsToCommit, manyInFlight = 24, 4, 20_000
	warmUp := 2
	measured := max(2, leastBlocks/stretch)
	costly := s.Nodes*stretch > manyInFlight
	switch {
	case costly && !e.estimate.Contended:
		warmUp = 1
		measured = 1
	case !costly && e.estimate.Contended:
		// The bursts then drift, and take longer to settle and to average out.
		warmUp = 4
		measured = max(10, measured)
	}
	e.first = warmUp * stretch
	e.last = (warmUp + measured) * stretch
	e.onset = (roundsToCommit + 1) * latency
	end := e.onset + s.Duration
	if s.Duration == 0 {
		end = time.Duration(e.last/stretch+roundsToCommit) * latency
	}
	if err := e.checkSize(end); err != nil {
		return nil, err
	}
	if s.Duration == 0 {
		// The run stops at its last block. This only ends one that has stalled.
		end *= 10
	}
	e.plan = e.newPlan(end)
	return e, e.addFaults()
}

// checkSize keeps a run, which takes about two kilobytes for each node and block, within a few gigabytes.
func (e *experiment) checkSize(end time.Duration) error {
	const longestRound, maxBlockCopies = 10 * time.Minute, 1_500_000
	latency := e.estimate.Latency()
	if latency > longestRound {
		return fmt.Errorf("a block would take %v to certify, and the limit is %v; lower the block size, the fanout or the stretch",
			latency.Round(time.Second), longestRound)
	}
	blocks := int(end / e.estimate.Period)
	if blocks*e.Nodes > maxBlockCopies {
		return fmt.Errorf("the run needs %d blocks, and the limit for %d nodes is %d; lower the stretch or the duration, or raise the fanout",
			blocks, e.Nodes, maxBlockCopies/e.Nodes)
	}
	return nil
}

func (e *experiment) newPlan(end time.Duration) *plan.Plan {
	const unused = plan.Duration(time.Second)
	p := &plan.Plan{
		Format: plan.Format, Scenario: "bench", Protocol: "kauri", Seed: 1, Crypto: plan.ModelCrypto,
		Duration: plan.Duration(max(end, time.Millisecond)), Machine: e.model().Machine, Settings: e.settings(),
		Workload: plan.Workload{Name: register.Name, Keys: 1, Timeout: unused, Retry: unused},
	}
	for id := range plan.ID(e.Nodes) {
		p.Nodes = append(p.Nodes, plan.Node{Name: id.String()})
	}
	p.Quorum = plan.ByzantineQuorum(p.Names(plan.FirstN(e.Nodes)))
	return p
}

// settings scales the timers to the shape, so that none fires in a healthy run.
func (e *experiment) settings() plan.Settings {
	// The view timer of Kauri's prototype starts at 2 s and doubles up to 10 s.
	const leastTimeout, growth = 2 * time.Second, 5
	// A leaf hears of a view's first QC up to two latencies after entering it.
	timeoutFor := func(shape kauri.Estimate) time.Duration { return max(shape.Latency(), shape.Slowest) * 5 / 2 }
	timeout := cmp.Or(e.ViewTimeout, max(leastTimeout, timeoutFor(e.estimate)))
	levels := time.Duration(e.estimate.Levels)
	wait := e.estimate.Slowest * 3 / 2 / levels
	if e.estimate.Contended {
		// The blocks that the stretch adds may all queue at one level.
		wait += e.estimate.Latency() - e.estimate.Round
	}
	wait = max(kauri.ShortestWait, min(wait, timeout*3/4/levels))
	// The cap must do for the star that follows failed trees, too.
	limit := max(growth*timeout, min(time.Hour, timeoutFor(e.model().Estimate(e.Nodes-1, e.estimate.Stretch))))
	text := func(d time.Duration) plan.Setting { return plan.Setting(d.String()) }
	return plan.Settings{
		"fanout": plan.Setting(strconv.Itoa(e.estimate.Fanout)), "stretch": plan.Setting(strconv.Itoa(e.estimate.Stretch)),
		"block_interval": text(kauri.ShortestWait), "idle_interval": text(kauri.ShortestWait),
		"child_wait": text(wait), "view_timeout": text(timeout), "max_timeout": text(limit),
	}
}

func (e *experiment) addFaults() error {
	p := e.plan
	config, err := kauri.Configure(p)
	if err != nil {
		return err
	}
	var crashed, byzantine plan.Set
	for view := uint64(1); crashed.Len() < e.Crashes; view++ {
		crashed.Add(config.Shape(view).Leader)
	}
	for view := range uint64(config.Bins()) {
		tree := config.Shape(view + 1)
		for id := range plan.ID(e.Nodes) {
			if byzantine.Len() < e.Byzantine && id != tree.Leader && tree.Height(id) > 0 && !crashed.Has(id) {
				byzantine.Add(id)
			}
		}
	}
	if byzantine.Len() < e.Byzantine {
		return fmt.Errorf("byzantine is %d, but this shape has %d internal nodes below its leaders", e.Byzantine, byzantine.Len())
	}
	at := plan.Duration(e.onset)
	if e.Crashes > 0 {
		p.Faults = append(p.Faults, plan.Fault{Kind: "kill", At: at, Target: p.Names(crashed), Permanent: true})
	}
	if e.Byzantine > 0 {
		attack := plan.Fault{Kind: e.Attack, At: at, Target: p.Names(byzantine)}
		if e.Attack == Silence {
			attack.Groups = [][]string{p.Quorum.Nodes}
		}
		p.Faults = append(p.Faults, attack)
	}
	return nil
}
