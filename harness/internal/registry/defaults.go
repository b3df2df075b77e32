package registry

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/impl/node"
)

// fillDefaults fills in the fields that Entry's comment lists.
func fillDefaults(p *protocol.Protocol) {
	p.CrashOnly = p.CrashOnly || p.Tolerates == protocol.CrashFaults
	p.Flags = slices.Clone(p.Flags)
	for i, flag := range p.Flags {
		p.Flags[i].Key = cmp.Or(flag.Key, flag.Name)
	}
	if p.Prepare == nil {
		own := *p
		p.Prepare = func(run *plan.Plan) (node.Maker, error) { return own.Node, checkSettings(run, own.Complete) }
	}
	if p.Complete == nil {
		p.Complete = func(*plan.Plan) error { return nil }
	}
	if p.Describe == nil {
		p.Describe = quoteMessage
	}
	if p.ProgressBound == nil {
		p.ProgressBound = func(*plan.Plan, time.Duration) time.Duration { return 30 * time.Second }
	}
	if p.Twins.Stage == nil {
		p.Twins.Stage = func(*plan.Plan, []string, *rand.Rand) time.Duration { return 250 * time.Millisecond }
	}
}

func quoteMessage(_ *plan.Plan, message []byte) string { return fmt.Sprintf("%#.300q", message) }

// checkSettings is for a system without Prepare, which has settings only if it has Complete.
// That gets a copy, since a plan that is ready to run must not change.
func checkSettings(p *plan.Plan, complete func(*plan.Plan) error) error {
	if complete == nil {
		if len(p.Settings) > 0 || slices.ContainsFunc(p.Nodes, func(n plan.Node) bool { return len(n.Settings) > 0 }) {
			return fmt.Errorf("%s takes no settings", p.Protocol)
		}
		return nil
	}
	trial := *p
	trial.Settings = maps.Clone(p.Settings)
	trial.Nodes = slices.Clone(p.Nodes)
	for i, n := range p.Nodes {
		trial.Nodes[i].Settings = maps.Clone(n.Settings)
	}
	return complete(&trial)
}
