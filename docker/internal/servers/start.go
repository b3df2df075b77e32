package servers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/faultline/faultline/docker/internal/cluster"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/operator"
	"github.com/faultline/faultline/impl/server"
)

// Start implements cluster.System. It boots the members, and waits until they serve.
func (s *System) Start(ctx context.Context, env *cluster.Env, absent plan.Set) error {
	s.Env = env
	if s.run.Honest.Len() == 0 {
		return errors.New("every member has a twin, so the clients have no honest member to ask; leave one without a twin")
	}
	s.adapter = adapter{s.run.Server, s.Failures}
	s.view.opinions.named = map[plan.ID]opinion{}
	s.view.configuration = operator.Initial(s.Plan)
	s.view.asking = map[asked]bool{}
	for id := range plan.ID(len(s.Agents)) {
		m := newMember(id, s.endpoint(id), s.Agents[id], s.run.Server.Ports)
		s.members = append(s.members, m)
		err := s.adapter.guard(func() error { return s.composeRequests(m) })
		if err != nil {
			return cmp.Or(s.Check(ctx), err)
		}
	}
	present := plan.FirstN(len(s.members)).Without(absent)
	for id := range present.All() {
		s.boot(s.members[id], 0)
	}
	if err := s.Settle(ctx); err != nil {
		return err
	}
	// A spare serves nothing until it is added.
	for id := range present.Clone().All() {
		if !s.voters().Has(s.Plan.Identity(id)) {
			present.Remove(id)
		}
	}
	// Too few members cannot be expected to serve before the others join.
	if !s.run.IsQuorum(present) {
		s.initLater(present)
		return nil
	}
	return s.awaitCluster(ctx, present)
}

// Begin implements cluster.System.
func (s *System) Begin() {
	for _, m := range s.members {
		if m.up.Load() {
			s.readLog(m)
		}
	}
	s.followLeader()
	s.followConfiguration()
	s.startClients()
}

// awaitCluster also waits for twins: one that the others never admit would test nothing.
func (s *System) awaitCluster(ctx context.Context, present plan.Set) error {
	const usualLimit = 30 * time.Second
	limit := cmp.Or(s.adapter.ReadyWithin, usualLimit)
	deadline := time.Now().Add(limit)
	// await repeats the try. If the time runs out, the error shows the member's output.
	await := func(m *member, what string, try func() error) error {
		const pause = 50 * time.Millisecond
		for {
			failure := try()
			err := s.Check(ctx)
			if err != nil || failure == nil {
				return err
			}
			if time.Now().After(deadline) {
				m.kill(0)
				err := s.Settle(ctx)
				return cmp.Or(err, fmt.Errorf("%s within %v: %w. %s printed:\n%s", what, limit, failure, m.endpoint.Name, m.output))
			}
			sleep(ctx, pause)
		}
	}
	awaitMembers := func() error {
		for id := range present.All() {
			m := s.members[id]
			err := await(m, m.endpoint.Name+" was not ready", func() error { return s.ready(ctx, m) })
			if err != nil {
				return err
			}
		}
		return nil
	}
	awaitInit := func() error {
		return await(s.members[present.IDs()[0]], "the server's Init did not succeed", func() error { return s.initCluster(ctx, present) })
	}

	steps := []func() error{awaitMembers, awaitInit}
	if s.adapter.Ready == nil {
		// The read that stands in for it may need what Init makes.
		steps = []func() error{awaitInit, awaitMembers}
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// ready tries once whether the member serves.
func (s *System) ready(ctx context.Context, m *member) error {
	ctx, cancel := withTimeout(ctx, s.Plan.Workload.Timeout.Std())
	defer cancel()
	if s.adapter.Ready == nil {
		_, _, err := s.newCaller(ctx).ask(m, s.run.Workload.ReadOf(0))
		return err
	}
	_, err := callAdapter(ctx, s.adapter, func() (struct{}, error) { return struct{}{}, s.adapter.Ready(ctx, m.endpoint) })
	return err
}

// initCluster tries the adapter's Init once.
func (s *System) initCluster(ctx context.Context, present plan.Set) error {
	const limit = 10 * time.Second
	if s.adapter.Init == nil {
		return nil
	}
	var endpoints []server.Endpoint
	for id := range present.Intersect(plan.FirstN(s.Plan.Members())).All() {
		endpoints = append(endpoints, s.members[id].endpoint)
	}
	ctx, cancel := withTimeout(ctx, limit)
	defer cancel()
	_, err := callAdapter(ctx, s.adapter, func() (struct{}, error) { return struct{}{}, s.adapter.Init(ctx, endpoints) })
	return err
}

// initLater keeps trying Init during the run, since it may have to wait for members that join.
func (s *System) initLater(present plan.Set) {
	const pause = 250 * time.Millisecond
	if present.Len() == 0 {
		present = plan.FirstN(len(s.members))
	}
	s.workers.Go(func() {
		for sleep(s.running, pause) {
			err := s.initCluster(s.running, present)
			if err == nil {
				return
			}
			s.note(record.Event{Kind: record.Log, Actor: present.IDs()[0], Data: fmt.Appendf(nil, "the server's Init failed: %.300v", err)})
		}
	})
}
