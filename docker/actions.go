package docker

import (
	"context"
	"encoding/gob"
	"fmt"
	"net/netip"
	"path"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/docker/internal/engine"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/impl/host"
)

func (c *cluster) Apply(ctx context.Context, action runtime.Action) error {
	if links, ok := action.(runtime.SetLinks); ok {
		return c.setLinks(ctx, links.Rules)
	}
	c.begin()
	// An action follows the boot of its node, and must know of a death that was announced.
	if err := c.awaitAll(ctx, func(l *life) bool { return l.booted && l.down == nil }); err != nil {
		return err
	}
	switch action := action.(type) {
	case runtime.Kill:
		if m := c.members[action.Node]; m.life != nil {
			m.down = &record.Event{Kind: record.Down, Actor: m.id, Fault: action.Fault, Num: action.KeepPercent}
			m.agent.send(control.Request{Verb: control.Kill})
		}
	case runtime.Boot:
		if m := c.members[action.Node]; m.life == nil {
			return c.boot(ctx, m, action)
		}
	case runtime.Pause:
		if m := c.members[action.Node]; m.life != nil && !m.paused {
			m.paused, m.pausedAt, m.resumedAt = true, c.Now(), 0
			m.agent.send(control.Request{Verb: control.Pause})
			c.tally(action.Fault, runtime.ProcessesPaused, 1)
		}
	case runtime.Resume:
		c.resume(c.members[action.Node])
	case runtime.ResetConnections:
		c.resetConnections(c.members[action.Node], action.Fault)
	case runtime.Feed:
		action.Input.At = c.Now()
		tell(c.members[action.Input.Actor], host.Order{Kind: host.Feed, Input: action.Input})
	default:
		return fmt.Errorf("containers cannot apply a %T", action)
	}
	return c.pool.settle(ctx)
}

// setLinks changes the packet rules first, so that a node which then calls again gets through.
func (c *cluster) setLinks(ctx context.Context, rules []runtime.LinkRule) error {
	c.rules = rules
	for _, m := range c.members {
		m.agent.send(control.Request{Verb: control.SetLinks, Links: control.Links{Self: m.id, Addresses: c.addresses, Rules: rules}})
	}
	if err := c.pool.settle(ctx); err != nil || c.clock == nil {
		return err
	}
	for _, m := range c.members {
		tell(m, host.Order{Kind: host.SetRules, Rules: rules})
	}
	return nil
}

func (c *cluster) spawn(m *member, wipe bool) {
	setup := host.Setup{
		Plan: c.planFile, Node: m.id, Secret: c.secret, Port: control.NodePort,
		StorePath: path.Join(control.DataDir, "store"), Wipe: wipe, Aftermath: m.aftermath,
	}
	for _, address := range c.addresses {
		setup.Peers = append(setup.Peers, netip.AddrPortFrom(address, control.NodePort).String())
	}
	if wipe {
		m.ledger, setup.Aftermath = host.Ledger{}, nil
	}
	m.life = new(life)
	m.instructions = gob.NewEncoder(&m.encoded)
	m.agent.send(control.Request{
		Verb: control.Spawn, Command: []string{control.Executable},
		// A node is one thread's work, and more would only spin on cores that other nodes need.
		Environment: []string{control.RoleVariable + "=" + control.NodeRole, engine.LibraryPath, "GOMAXPROCS=1"},
	})
	tell(m, setup)
}

func (c *cluster) launch(m *member, fault plan.FaultID) {
	boot := record.Event{Kind: record.Boot, At: m.lastStamp(), Num: m.lives, Fault: fault}
	m.lives++
	tell(m, host.Launch{Epoch: c.epoch, Boot: boot, Rules: c.rules})
}

func (c *cluster) boot(ctx context.Context, m *member, action runtime.Boot) error {
	c.spawn(m, action.Wipe)
	c.launch(m, action.Fault)
	return c.awaitAll(ctx, func(l *life) bool { return l.booted })
}

func (c *cluster) resume(m *member) {
	if m.life != nil && m.paused {
		m.paused, m.resumedAt = false, c.Now()
		m.agent.send(control.Request{Verb: control.Resume})
	}
}

func (c *cluster) resetConnections(target *member, fault plan.FaultID) {
	switch {
	case target.life == nil:
	case target.paused:
		// It can do nothing, so its peers break their ends.
		for _, m := range c.members {
			tell(m, host.Order{Kind: host.Reset, Peers: plan.SetOf(target.id), Fault: fault})
		}
	default:
		tell(target, host.Order{Kind: host.Reset, Peers: plan.FirstN(len(c.members)), Fault: fault})
	}
}
