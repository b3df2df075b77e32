package kauriattack

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// censor ignores the commands of the first client that it hears from. As leader
// it thus keeps a view that looks healthy, and serves that client nothing.
func censor(s byzantine.Setup) byzantine.Step {
	var victim plan.ID
	return func(in node.Event, out *node.Effects) {
		if in.Kind == node.Message && in.From.IsClient() && (!victim.IsClient() || in.From == victim) {
			victim = in.From
			s.Tally("commands ignored", out)
			return
		}
		s.Pass(in, out)
	}
}
