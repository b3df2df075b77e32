package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
)

// watchDisks must come before the first process starts.
func (c *Cluster) watchDisks() {
	for _, agent := range c.Agents {
		agent.Send(control.Request{Verb: control.WatchDisk, Dir: c.System.Needs().Container.DataDir})
	}
}

// syncDisks makes durable all that the cluster wrote while it was set up, as time would have on a real one.
func (c *Cluster) syncDisks(ctx context.Context) error {
	return c.pool.ask(ctx, control.Request{Verb: control.SyncDisk}, c.Agents...)
}

func (c *Cluster) setDiskRules(ctx context.Context, rules []runtime.DiskRule) error {
	for id, agent := range c.Agents {
		request := control.Request{Verb: control.SetDisk}
		for _, rule := range rules {
			if rule.Nodes.Has(plan.ID(id)) {
				request.DiskRules = append(request.DiskRules, rule)
			}
		}
		agent.Send(request)
	}
	return c.Settle(ctx)
}

// checkDisksUsed follows countEvidence. A server that keeps its data elsewhere would pass
// every power loss untested. One whose clients never finished may have had nothing to write.
func (c *Cluster) checkDisksUsed(trace []record.Event) error {
	if !c.powerWasCut || slices.ContainsFunc(c.Agents, func(a *Agent) bool { return a.answer.DiskWritten }) {
		return nil
	}
	finished := func(e record.Event) bool { return e.Kind == record.Point && string(e.Data) == record.FinishedPoint }
	if !slices.ContainsFunc(trace, finished) {
		return nil
	}
	return fmt.Errorf("no member wrote anything in %s, so a power loss has nothing to lose; have the server keep its data in server.DataDir, or use kill",
		c.System.Needs().Container.DataDir)
}
