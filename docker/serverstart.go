package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/host"
	"github.com/faultline/faultline/impl/quorum"
	"github.com/faultline/faultline/impl/server"
)

// start boots the members, waits until they serve, and only then starts the clock.
func (c *serverCluster) start(ctx context.Context, absent plan.Set) error {
	if err := c.composeCommands(); err != nil {
		return err
	}
	present := plan.FirstN(len(c.members)).Without(absent)
	for id := range present.All() {
		c.boot(c.members[id], 0)
	}
	if err := c.pool.settle(ctx); err != nil {
		return err
	}
	// Too few members cannot be expected to serve before the others join.
	if needed := quorum.Resolve(c.plan, c.plan.Quorum); needed.SatisfiedBy(present) {
		if err := c.awaitReady(ctx, present); err != nil {
			return err
		}
	}
	c.clock = host.NewClock(host.Uptime())
	for id := range present.All() {
		c.readLog(c.members[id])
	}
	c.startClients()
	return nil
}

func (c *serverCluster) composeCommands() (err error) {
	defer func() { err = cmp.Or(c.failure(), err) }()
	defer c.adapter.survive()
	var all []server.Member
	for _, m := range c.members {
		all = append(all, server.Member{ID: m.id, Name: m.endpoint.Name, IP: m.agent.Address})
	}
	ask := func(list func(server.Member, []server.Member) []string, id plan.ID) []string {
		if list == nil {
			return nil
		}
		return list(all[id], slices.Clone(all))
	}
	for _, m := range c.members {
		program, args := m.agent.Program, ask(c.adapter.Args, m.id)
		if len(args) == 0 {
			args = program.Cmd
		}
		m.spawn = control.Request{
			Verb: control.Spawn, Server: true, User: program.User,
			Command: slices.Concat(program.Entrypoint, args), Environment: slices.Concat(program.Env, ask(c.adapter.Env, m.id)),
		}
		if len(m.spawn.Command) == 0 {
			return errors.New("the server's image has neither an entrypoint nor a command, so its Args must begin with the program")
		}
	}
	return nil
}

func (c *serverCluster) awaitReady(ctx context.Context, members plan.Set) error {
	const usualLimit, pause = 30 * time.Second, 50 * time.Millisecond
	limit := cmp.Or(c.adapter.ReadyWithin, usualLimit)
	deadline := time.Now().Add(limit)
	for waiting := members.IDs(); len(waiting) > 0; {
		m := c.members[waiting[0]]
		unready := c.adapter.ready(ctx, m.endpoint, c.plan.Workload.Timeout.Std())
		switch err := cmp.Or(ctx.Err(), c.pool.digest(), c.failure()); {
		case err != nil:
			return err
		case unready == nil:
			waiting = waiting[1:]
		case time.Now().After(deadline):
			m.kill(0)
			err := c.pool.settle(ctx)
			return cmp.Or(err, fmt.Errorf("%s was not ready within %v: %w. It printed:\n%s", m.endpoint.Name, limit, unready, m.output))
		default:
			sleep(ctx, pause)
		}
	}
	return nil
}
