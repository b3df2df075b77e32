package faults

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// switchOn picks a few of the kinds. With all of them on at once, each would
// mask the others: a cluster that never commits shows no bug.
func (s *scheduler) switchOn(kinds []plan.FaultKind) (on []plan.FaultKind, tactic nemesis.Tactic) {
	isExtra := func(name plan.FaultKind) bool { return s.nemesis.kinds[name].Extra }
	extras := slices.DeleteFunc(slices.Clone(kinds), func(name plan.FaultKind) bool { return !isExtra(name) })
	allowsAll := s.allowsAll()
	on, tactic = s.switchOnFew(slices.DeleteFunc(slices.Clone(kinds), isExtra), allowsAll)
	s.reseed("extra kinds")
	count := nemesis.OneOf(s.Dice, 0, 0, 0, 0, 0, 0, 1, 2)
	if !allowsAll {
		count = nemesis.OneOf(s.Dice, 1, 1, 2)
	}
	return append(on, s.sample(extras, count)...), tactic
}

// allowsAll reports whether the seed may use any kind, as a tactic needs.
func (s *scheduler) allowsAll() bool { return len(s.mix.Kinds) == len(s.nemesis.Assumed()) }

func (s *scheduler) switchOnFew(kinds []plan.FaultKind, allowsAll bool) (on []plan.FaultKind, tactic nemesis.Tactic) {
	s.reseed("kinds")
	var benign, attacks []plan.FaultKind
	for _, name := range kinds {
		if s.nemesis.needsCorrupt(name) {
			attacks = append(attacks, name)
		} else {
			benign = append(benign, name)
		}
	}
	benignCount := nemesis.OneOf(s.Dice, 1, 2, 2, 3, 3, 4)
	attackCount := nemesis.OneOf(s.Dice, 0, 1, 1, 1, 2)
	tactics := s.nemesis.Tactics
	if len(tactics) > 0 && allowsAll && s.usesTactic() {
		s.tactic = 1 + s.IntN(len(tactics))
		tactic = tactics[s.tactic-1]
		attackCount = 0
	} else if allowsAll {
		tactic = s.generalTactic()
	}
	if tactic != nil {
		benignCount = nemesis.OneOf(s.Dice, 0, 0, 1)
		benign = slices.DeleteFunc(benign, func(name plan.FaultKind) bool { return name == nemesis.Sybil })
	}
	if len(benign) == 0 {
		attackCount = max(1, attackCount)
	}
	return append(s.sample(benign, benignCount), s.sample(attacks, attackCount)...), tactic
}

func (s *scheduler) usesTactic() bool {
	if s.nemesis.FavoursTactics {
		return s.IntN(2) == 0
	}
	return s.IntN(3) == 0
}

// generalTactic returns nil for most seeds. It has a stream of its own, which leaves their other choices alone.
func (s *scheduler) generalTactic() nemesis.Tactic {
	chance := Stream(s.Plan.Seed, s.mix.Attempt, "general tactic")
	if !s.Capabilities.Has(plan.Simulation) || chance.IntN(4) > 0 {
		return nil
	}
	tactics := nemesis.GeneralTactics(s.Capabilities, s.nemesis.Codec)
	drawn := chance.IntN(len(tactics))
	s.tactic = 1 + len(s.nemesis.Tactics) + drawn
	return tactics[drawn]
}

// varyLeaving has the nodes that leave go silent instead, half of the time. They stay frozen, cut off or unheard for good.
func (s *scheduler) varyLeaving(faults []plan.Fault) {
	s.reseed("leaving")
	for i := range faults {
		if faults[i].Kind == nemesis.Leave && s.allowsAll() && s.IntN(2) == 0 {
			faults[i].Kind = nemesis.OneOf(s.Dice, nemesis.Pause, nemesis.Partition, nemesis.OneWay)
		}
	}
}

// awaitFirstAnswer makes the long faults that start early wait until a client has had an answer. A cluster
// that never got to work has no decision to contradict. One seed in twelve is left to strike from the very start.
func (s *scheduler) awaitFirstAnswer(faults []plan.Fault) {
	s.reseed("first answer")
	if s.TooManyCorrupt || s.IntN(12) == 0 {
		return
	}
	early, long, deadline := s.span()/5, s.span()/10, s.span()/2/ms*ms
	for i := range faults {
		f := &faults[i]
		if s.mayWait(f) && f.At < early && (f.For == 0 || f.For >= long) {
			f.When = nemesis.PointAnswer
			f.Deadline = max(f.Deadline, deadline)
		}
	}
}

// mayWait leaves alone a fault that is tied to an honest node, which may be gone later, and the operator's requests, which have an order.
// Replay withholds nothing, and needs the time to gather messages.
func (s *scheduler) mayWait(f *plan.Fault) bool {
	// A tactic may name a kind that does not exist.
	k := s.nemesis.kinds[f.Kind]
	if k == nil || k.Arrival || k.Pinned && !k.Byzantine || s.nemesis.verbOf(f.Kind) != "" || f.Kind == byzantine.Replay {
		return false
	}
	return f.Until == "" && f.Point == "" && f.When != nemesis.PointNewHeight && !slices.Contains(f.Target, nemesis.RoleTrigger)
}

// sample draws different kinds, by their weights.
func (s *scheduler) sample(kinds []plan.FaultKind, count int) (chosen []plan.FaultKind) {
	var weighted []plan.FaultKind
	for _, name := range kinds {
		for range s.nemesis.kinds[name].Weight {
			weighted = append(weighted, name)
		}
	}
	for len(chosen) < count && len(weighted) > 0 {
		name := nemesis.OneOf(s.Dice, weighted...)
		chosen = append(chosen, name)
		weighted = slices.DeleteFunc(weighted, func(other plan.FaultKind) bool { return other == name })
	}
	return chosen
}

// count is how often a kind strikes in one span.
func (s *scheduler) count(k *nemesis.Kind) int {
	if !s.Swarm || k.Once {
		return 1
	}
	if len(k.Counts) == 1 {
		return k.Counts[0]
	}
	return nemesis.OneOf(s.Dice, k.Counts...)
}

// varyTimes draws short and long faults alike, and starts some just as another starts or ends.
func (s *scheduler) varyTimes(f *plan.Fault) {
	f.At = s.Share(2, 60)
	f.For = nemesis.OneOf(s.Dice, s.Share(2, 10), s.Share(10, 30), s.Share(30, 60))
	if len(s.Plan.Faults) == 0 || s.IntN(3) > 0 {
		return
	}
	other := nemesis.OneOf(s.Dice, s.Plan.Faults...)
	at := other.At + nemesis.OneOf(s.Dice, 0, other.For) + s.Between(ms, 20*ms)
	if at < s.Share(60, 60) {
		f.At = at
	}
}

// maybeWaitForPoint makes some faults wait for a point, since the moments that matter are short.
func (s *scheduler) maybeWaitForPoint(k *nemesis.Kind, f *plan.Fault) {
	if len(s.Points) == 0 || pinned(k, f) || k.Arrival || f.Point != "" || s.IntN(3) > 0 {
		return
	}
	f.When = nemesis.OneOf(s.Dice, s.Points...)
	wait := min(s.Share(10, 10), 1000*ms)
	f.Deadline = min(f.At+wait, s.Plan.Duration-1)
	if len(f.Target) == 1 && s.IntN(2) == 0 {
		f.Target = plan.Names{nemesis.RoleTrigger}
	}
}
