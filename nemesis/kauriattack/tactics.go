package kauriattack

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// Tactics are the schedules that aim at Kauri's structure.
// The one that tries the most rules stands three times.
func Tactics() []nemesis.Tactic {
	return []nemesis.Tactic{rotateLeaders, restartUnderFaultyLeader, keepFaultyLeader, keepFaultyLeader, keepFaultyLeader, failForGood}
}

const ms = plan.Duration(time.Millisecond)

// rotateLeaders gives every other short view to a faulty node, and lets each block
// reach a different part of the cluster. Replicas then meet each new leader with
// different locks, which is when the safety rules are all that holds.
func rotateLeaders(d *nemesis.Dice) []plan.Fault {
	schedule(d, anyLeaders(d), 1+d.IntN(5))
	faults := leaderAttack(d)
	splits := d.Splits(2 + d.IntN(6))
	for i := range splits {
		switch {
		case i > 0 && d.IntN(2) == 0:
			splits[i] = ""
		case d.IntN(4) > 0:
			splits[i] = splitWithQuorum(d)
		}
	}
	return append(faults, plan.Fault{Kind: nemesis.RoundPartition, At: d.Share(10, 25), Splits: splits, Insist: true})
}

// splitWithQuorum cuts off no more nodes than a quorum can spare, so that the block may still be certified.
func splitWithQuorum(d *nemesis.Dice) string {
	nodes := d.ShuffledNodes()
	cut := 1 + d.IntN(max(1, d.Plan.Members()-d.Plan.Quorum.Threshold))
	return plan.FormatSplit([][]string{nodes[:cut], nodes[cut:]})
}

// keepFaultyLeader gives one faulty node most views, so that it can carry rival branches from one view
// into the next. In some seeds replicas restart meanwhile, which must not free them from what they signed.
func keepFaultyLeader(d *nemesis.Dice) []plan.Fault {
	if len(d.Corrupt) == 0 {
		return rotateLeaders(d)
	}
	leaders := anyLeaders(d)
	faulty := nemesis.OneOf(d, d.Corrupt...)
	othersPercent := nemesis.OneOf(d, 0, 0, 30)
	for i := range leaders {
		if d.IntN(100) >= othersPercent {
			leaders[i] = faulty
		}
	}
	schedule(d, leaders, 0)
	faults := []plan.Fault{{Kind: rivalsKind, Target: slices.Clone(d.Corrupt)}}
	switch d.IntN(4) {
	case 0:
		return append(faults, jointCrashes(d)...)
	case 1:
		return append(faults, plan.Fault{Kind: nemesis.RollingRestart, At: d.Share(2, 10), Every: d.Between(2*ms, 20*ms), For: d.Share(50, 80)})
	}
	return faults
}

// failForGood takes away for the whole run as many nodes as may fail. Progress then
// rests on every other replica, and on the search for a tree or star that works.
func failForGood(d *nemesis.Dice) []plan.Fault {
	if len(d.Corrupt) == 0 {
		return rotateLeaders(d)
	}
	return []plan.Fault{{Kind: nemesis.Kill, Target: slices.Clone(d.Corrupt), At: d.Share(10, 60), Permanent: true}}
}

// restartUnderFaultyLeader restarts replicas too quickly for the view to change, just as they
// bind themselves, while a faulty leader offers them what they must now refuse.
func restartUnderFaultyLeader(d *nemesis.Dice) []plan.Fault {
	schedule(d, anyLeaders(d), nemesis.OneOf(d, 0, 2, 4, 8))
	faults := append(leaderAttack(d), quickCrashes(d, 2+d.IntN(8))...)
	restarts := plan.Fault{Kind: nemesis.RollingRestart, At: d.Share(2, 30), Every: d.Between(3*ms, 30*ms), For: d.Share(10, 40)}
	return append(faults, restarts)
}

// quickCrashes strike where a replica writes to its disk.
func quickCrashes(d *nemesis.Dice, count int) (faults []plan.Fault) {
	for range count {
		f := plan.Fault{Kind: nemesis.Crash, At: d.Share(2, 70), For: d.Between(ms, 10*ms), Keep: 50 * d.IntN(3)}
		f.Point = nemesis.OneOf(d, kauri.PointVote, kauri.PointVote, kauri.PointPropose, kauri.PointTimeout, kauri.PointView, kauri.PointCommit)
		f.Deadline = f.At + d.Share(10, 10)
		faults = append(faults, f)
	}
	return faults
}

// jointCrashes has every replica die at the same point, so that whatever one can forget there, a quorum forgets.
func jointCrashes(d *nemesis.Dice) (faults []plan.Fault) {
	for _, crash := range quickCrashes(d, 4+d.IntN(12)) {
		for _, name := range d.Plan.Names(plan.FirstN(d.Plan.Members()).Without(d.Plan.SetOf(d.Corrupt))) {
			crash.Target = plan.Names{name}
			faults = append(faults, crash)
		}
	}
	return faults
}

// anyLeaders draws the leaders of the first views, about half of them faulty.
func anyLeaders(d *nemesis.Dice) []string {
	members := d.Plan.Names(plan.FirstN(d.Plan.Members()))
	leaders := make([]string, 8+d.IntN(24))
	for i := range leaders {
		leaders[i] = nemesis.OneOf(d, members...)
		if len(d.Corrupt) > 0 && d.IntN(2) == 0 {
			leaders[i] = nemesis.OneOf(d, d.Corrupt...)
		}
	}
	return leaders
}

func schedule(d *nemesis.Dice, leaders []string, blocksPerView int) {
	d.Plan.Settings["leaders"] = plan.Setting(strings.Join(leaders, " "))
	d.Plan.Settings["blocks_per_view"] = plan.Setting(strconv.Itoa(blocksPerView))
}

// leaderAttack draws one of the attacks that offer well-formed blocks.
func leaderAttack(d *nemesis.Dice) []plan.Fault {
	if len(d.Corrupt) == 0 {
		return nil
	}
	f := plan.Fault{Kind: staleQCKind, Target: slices.Clone(d.Corrupt)}
	switch d.IntN(6) {
	case 0, 1:
		f.Kind = byzantine.Equivocate
	case 2:
		nemesis.AddTwins(d.Plan, d.Corrupt)
		return nil
	case 3:
		f.Kind = rivalsKind
	}
	return []plan.Fault{f}
}
