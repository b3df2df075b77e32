package servers

import (
	"fmt"
	"slices"
	"sync"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/impl/operator"
)

// operatorView is what has been heard of the cluster's leader and membership, and what has been asked of it.
type operatorView struct {
	mu       sync.Mutex
	opinions opinions
	// leader is the last point that was noted of one. Its Num is zero until then.
	leader record.Event
	// leaderDied says that its process has ended since, so the next one's claim is news.
	leaderDied    bool
	configuration record.Configuration
	// asking holds the requests that the adapter has not returned from.
	asking map[asked]bool
	// removed holds the members whose last change was a request to remove them, and retired those that exited then.
	removed, retired plan.Set
	// removals holds what is known of the removal of each of those.
	removals map[plan.ID]*removal
}

type asked struct {
	at      plan.ID
	request operator.Request
}

// voters returns those of the latest configuration that have not retired, or without Server.Configuration all nodes.
func (s *System) voters() plan.Set {
	if s.adapter.Configuration == nil {
		return plan.FirstN(len(s.members))
	}
	s.view.mu.Lock()
	defer s.view.mu.Unlock()
	return s.view.configuration.Voters.Without(s.view.retired)
}

// operate passes a request to the adapter once, without waiting for it. The nemesis asks again until it sees the effect.
func (s *System) operate(input record.Event) error {
	request, isRequest := operator.Parse(s.Plan, string(input.Data))
	if input.Kind != record.Action || !isRequest || s.adapter.Operate == nil {
		return fmt.Errorf("the command %q cannot reach an unmodified server; its fault needs a Call", input.Data)
	}
	m := s.members[input.Actor]
	call := asked{m.id, request}
	s.view.mu.Lock()
	defer s.view.mu.Unlock()
	if s.view.asking[call] {
		return nil
	}
	s.view.asking[call] = true
	s.view.hearRequest(request)
	s.note(input)
	s.workers.Go(func() {
		ctx, cancel := withTimeout(s.running, runtime.CallTimeout)
		defer cancel()
		_, err := callAdapter(ctx, s.adapter, func() (struct{}, error) { return struct{}{}, s.adapter.Operate(ctx, m.endpoint, request) })
		s.noteOutcome(input, request, err)
		s.view.mu.Lock()
		defer s.view.mu.Unlock()
		delete(s.view.asking, call)
	})
	return nil
}

// noteOutcome counts a success only where nothing else can show it. A new leader or configuration is the evidence of the other requests.
func (s *System) noteOutcome(input record.Event, request operator.Request, err error) {
	switch {
	case err != nil:
		s.note(record.Event{Kind: record.Log, Actor: input.Actor, Data: fmt.Appendf(nil, "the request %q failed: %.300v", input.Data, err)})
	case request.Verb == operator.Snapshot || request.Verb == operator.Compact:
		s.note(record.Event{Kind: record.Tally, Actor: input.Actor, Fault: input.Fault, Num: 1, Data: []byte(runtime.ActionsCarriedOut)})
	}
}

// followConfiguration asks one member at a time, so that the answers are in order. That is the leader, while it answers.
func (s *System) followConfiguration() {
	if s.adapter.Configuration == nil {
		return
	}
	honest := s.run.Honest.IDs()
	s.workers.Go(func() {
		answered := true
		for turn := 0; sleep(s.running, pollInterval); turn++ {
			s.view.mu.Lock()
			leader := s.view.leader
			s.view.mu.Unlock()
			m := s.members[honest[turn%len(honest)]]
			if answered && leader.Num > 0 && s.run.Honest.Has(leader.Actor) {
				m = s.members[leader.Actor]
			}
			answered = m.up.Load() && s.readConfiguration(m)
		}
	})
}

// readConfiguration notes the member's if it is new, and reports whether the member answered.
func (s *System) readConfiguration(m *member) bool {
	ctx, cancel := withTimeout(s.running, pollTimeout)
	defer cancel()
	s.view.mu.Lock()
	retiredBefore := slices.Clone(s.view.retired)
	s.view.mu.Unlock()
	read, err := callAdapter(ctx, s.adapter, func() (record.Configuration, error) { return s.adapter.Configuration(ctx, m.endpoint) })
	if err != nil {
		return false
	}
	if read.Voters.Len() == 0 || !read.Members().Within(plan.FirstN(s.Plan.Members())) {
		s.adapter.fail("read a configuration from %s with no voter, or with an ID that is no member's", m.endpoint.Name)
		return false
	}
	s.view.mu.Lock()
	defer s.view.mu.Unlock()
	s.view.hearConfiguration(m.id, read, retiredBefore)
	known := s.view.configuration
	changed := !read.Voters.Equal(known.Voters) || !read.Learners.Equal(known.Learners) || !read.Outgoing.Equal(known.Outgoing)
	if read.Index == 0 && changed {
		read.Index = known.Index + 1
	}
	if read.Index > known.Index {
		s.view.configuration = read
		event := read.Event()
		event.Actor = m.id
		s.note(event)
	}
	return true
}
