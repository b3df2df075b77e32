package servers

import (
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/operator"
)

// These are for the questions of who leads, and who is a member.
const (
	pollInterval = 200 * time.Millisecond
	pollTimeout  = time.Second
)

// opinions holds whom each member takes for the leader.
type opinions struct {
	// named holds only the members that name one.
	named map[plan.ID]opinion
	// changes counts the times that any member changed its mind.
	changes int
}

type opinion struct {
	leader plan.ID
	// since is the change with which the member came to it.
	since int
}

func (o *opinions) set(member, leader plan.ID) {
	old, has := o.named[member]
	if !has || old.leader != leader {
		o.changes++
		o.named[member] = opinion{leader, o.changes}
	}
}

// leader returns the member that most name. A tie goes to the newer claim, since a deposed leader may not know that it is.
func (o *opinions) leader() (leader plan.ID, known bool) {
	votes := map[plan.ID]int{}
	for _, named := range o.named {
		votes[named.leader]++
	}
	var best opinion
	for _, named := range o.named {
		lead := votes[named.leader] - votes[best.leader]
		if best.since == 0 || lead > 0 || lead == 0 && named.since > best.since {
			best = named
		}
	}
	return best.leader, best.since > 0
}

// followLeader asks the honest members who leads.
func (s *System) followLeader() {
	if s.adapter.Leader == nil {
		return
	}
	for id := range s.run.Honest.All() {
		s.workers.Go(func() {
			s.hearOpinion(s.members[id])
			for sleep(s.running, pollInterval) {
				s.hearOpinion(s.members[id])
			}
		})
	}
}

// hearOpinion notes a point if the member's answer makes another the leader. The point's value counts those changes.
func (s *System) hearOpinion(m *member) {
	named, known := s.askLeader(m)
	v := &s.view
	v.mu.Lock()
	defer v.mu.Unlock()
	if known {
		v.opinions.set(m.id, named)
	} else {
		delete(v.opinions.named, m.id)
	}
	leader, known := v.opinions.leader()
	isNews := v.leader.Num == 0 || v.leader.Actor != leader || v.leaderDied
	if known && isNews && s.members[leader].up.Load() {
		v.leader = record.Event{Kind: record.Point, Actor: leader, Num: v.leader.Num + 1, Data: []byte(operator.Leader)}
		v.leaderDied = false
		s.note(v.leader)
	}
}

// hearDeath follows the note of a member's death.
func (v *operatorView) hearDeath(member plan.ID) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.leaderDied = v.leaderDied || v.leader.Actor == member
}

func (s *System) askLeader(m *member) (leader plan.ID, known bool) {
	if !m.up.Load() {
		return 0, false
	}
	ctx, cancel := withTimeout(s.running, pollTimeout)
	defer cancel()
	name, err := callAdapter(ctx, s.adapter, func() (string, error) { return s.adapter.Leader(ctx, m.endpoint) })
	if err != nil || name == "" {
		return 0, false
	}
	leader, known = s.Plan.Find(name)
	if !known {
		s.adapter.fail("names %.80q as the leader, which is not the Name of any member", name)
	}
	return leader, known
}
