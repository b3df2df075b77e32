package servers

import (
	"testing"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/operator"
)

func TestOnlyARemovedMemberMayExit(t *testing.T) {
	var v operatorView
	v.hearRequest(operator.Request{Verb: operator.Remove, Member: 1})
	v.hearRequest(operator.Request{Verb: operator.Remove, Member: 2})
	v.hearRequest(operator.Request{Verb: operator.Add, Member: 2})
	plain := &control.Exit{Code: 1}
	switch {
	case v.retires(0, plain), v.retires(2, plain):
		t.Error("the exit of a member is excused")
	case v.retires(1, &control.Exit{Code: -1}), v.retires(1, &control.Exit{Code: 2, Output: []byte("panic: removed\n")}):
		t.Error("the crash of a removed member is excused")
	case !v.retires(1, plain):
		t.Error("the exit of a removed member is a crash")
	}
	v.hearRequest(operator.Request{Verb: operator.Add, Member: 1})
	if !v.retires(1, plain) {
		t.Error("a retired member that is started again must be allowed to exit again")
	}
}

func TestAnExitIsACrashIfTheRemovalNeverTookEffect(t *testing.T) {
	const leader, follower, leaving plan.ID = 0, 1, 2
	with, without := plan.FirstN(3), plan.FirstN(2)
	type reading struct {
		from      plan.ID
		index     uint64
		voters    plan.Set
		afterExit bool
	}
	for name, c := range map[string]struct {
		readings []reading
		want     record.Kind
	}{
		"the leader still holds it":       {[]reading{{leader, 5, with, true}}, record.Panic},
		"a linearizable read holds it":    {[]reading{{follower, 0, with, true}}, record.Panic},
		"an older configuration lacks it": {[]reading{{follower, 4, without, true}, {leader, 5, with, true}}, record.Panic},
		"the removal shows late":          {[]reading{{leader, 5, with, true}, {leader, 6, without, true}}, record.Point},
		"it is added after its removal":   {[]reading{{leader, 6, without, false}, {leader, 7, with, true}}, record.Point},
		"a follower is behind":            {[]reading{{follower, 5, with, true}}, record.Point},
		"the read began before the exit":  {[]reading{{leader, 5, with, false}}, record.Point},
	} {
		s := &System{}
		s.view.leader = record.Event{Actor: leader, Num: 1}
		s.view.configuration = record.Configuration{Index: 5, Voters: with}
		s.view.hearRequest(operator.Request{Verb: operator.Remove, Member: leaving})
		s.view.retires(leaving, &control.Exit{Code: 1})
		s.trace = []record.Event{{Kind: record.Point, Actor: leaving, Data: []byte(record.RetiredPoint)}}
		for _, r := range c.readings {
			var retired plan.Set
			if r.afterExit {
				retired.Add(leaving)
			}
			s.view.hearConfiguration(r.from, record.Configuration{Index: r.index, Voters: r.voters}, retired)
		}
		s.blameFalseRetirements()
		if s.trace[0].Kind != c.want {
			t.Errorf("%s: the exit is a %v, not a %v", name, s.trace[0].Kind, c.want)
		}
	}
}
