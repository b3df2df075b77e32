package servers

import (
	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/operator"
)

// removal is what became of the requests to remove one member. An error from the adapter
// proves nothing, since the request may still take effect, so only configurations count.
type removal struct {
	// exit words the member's first exit after the request.
	exit string
	// shown says that a configuration lacked the member, and outlasted that a current one held it after that exit.
	shown, outlasted bool
}

func (v *operatorView) hearRequest(r operator.Request) {
	switch r.Verb {
	case operator.Remove:
		if v.removals == nil {
			v.removals = map[plan.ID]*removal{}
		}
		if !v.removed.Has(r.Member) && !v.retired.Has(r.Member) {
			v.removals[r.Member] = &removal{}
		}
		v.removed.Add(r.Member)
	case operator.Add, operator.AddLearner:
		v.removed.Remove(r.Member)
	}
}

// hearConfiguration takes a member's answer to a question that was asked after those had retired.
func (v *operatorView) hearConfiguration(from plan.ID, c record.Configuration, retiredBefore plan.Set) {
	if c.Index != 0 && c.Index < v.configuration.Index {
		return
	}
	// A follower may be behind, but a configuration without an index is read linearizably.
	current := c.Index == 0 || v.leader.Num > 0 && v.leader.Actor == from
	for id, r := range v.removals {
		held := c.Voters.Has(id) || c.Learners.Has(id)
		r.shown = r.shown || !held
		r.outlasted = r.outlasted || held && current && retiredBefore.Has(id)
	}
}

// retires reports whether an exit may be a member's answer to its removal, as it is in etcd. Such a
// member exits again whenever it is started. A panic or a signal is still a crash.
func (v *operatorView) retires(id plan.ID, exit *control.Exit) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	if exit.Code < 0 || exit.Panic() != "" || !v.removed.Has(id) && !v.retired.Has(id) {
		return false
	}
	if !v.retired.Has(id) {
		v.removals[id].exit = exit.Cause()
	}
	v.retired.Add(id)
	return true
}

// blameFalseRetirements makes a crash of each exit whose removal never took effect. It
// waits for the end of the run, because a member can exit before its removal shows.
func (s *System) blameFalseRetirements() {
	s.view.mu.Lock()
	defer s.view.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range s.trace {
		e := &s.trace[i]
		if e.Kind != record.Point || string(e.Data) != record.RetiredPoint {
			continue
		}
		r := s.view.removals[e.Actor]
		if r.outlasted && !r.shown {
			e.Kind = record.Panic
			e.Data = []byte(r.exit + ", and the request to remove it never took effect")
		}
	}
}
