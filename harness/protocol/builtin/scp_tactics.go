package builtin

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/faultline/faultline/checker/quorums"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/scp"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/scpattack"
)

var scpTactics = []nemesis.Tactic{befoul, steerOverSlowLinks, steerOverSlowLinks, dependOnLiar, bridgeByLiar}

// mostTrustedFirst orders the members by the number of quorum sets that name them.
func mostTrustedFirst(p *plan.Plan, chance *rand.Rand) []plan.ID {
	ids := plan.FirstN(p.Members()).IDs()
	trusted := map[string]int{}
	for _, id := range ids {
		for _, name := range p.QuorumOf(id).Everyone() {
			trusted[name]++
		}
	}
	chance.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	slices.SortStableFunc(ids, func(a, b plan.ID) int { return cmp.Compare(trusted[p.Name(b)], trusted[p.Name(a)]) })
	return ids
}

// befoul has an honest node need everybody until the heal, so that each faulty node blocks
// it and can make it accept anything. It stays intertwined with the others, and so must stay safe.
func befoul(d *nemesis.Dice) []plan.Fault {
	if len(d.Corrupt) == 0 {
		return nil
	}
	// The befouled node is promised nothing either, so there is room for one faulty node at most.
	d.Corrupt = d.Corrupt[:1]
	p := d.Plan
	members := plan.FirstN(p.Members())
	faulty := p.SetOf(d.Corrupt)
	attack := plan.Fault{Kind: anyAttack(d), Target: d.Corrupt}
	everybody := plan.QuorumSet{Threshold: members.Len(), Nodes: p.Names(members)}
	for _, i := range d.Perm(p.Members()) {
		change := plan.Fault{Kind: nemesis.QuorumChange, Target: plan.Names{p.Nodes[i].Name}, Quorum: &everybody}
		trial := *p
		trial.Faults = append(slices.Clip(p.Faults), attack, change)
		corrupt, lost := d.Faulty(&trial)
		promise, err := quorums.Guarantee(&trial, corrupt, lost)
		if err == nil && promise.Broken == "" && promise.ServesClients && !faulty.Has(plan.ID(i)) {
			return []plan.Fault{attack, change}
		}
	}
	return []plan.Fault{attack}
}

func anyAttack(d *nemesis.Dice) plan.FaultKind {
	return nemesis.OneOf(d, slices.Sorted(maps.Keys(scpattack.All()))...)
}

func honestNames(d *nemesis.Dice) []string {
	return d.Plan.Names(plan.FirstN(d.Plan.Members()).Without(d.Plan.SetOf(d.Corrupt)))
}

// steerOverSlowLinks slows the links between honest nodes, so that the liars decide which of them takes each step first.
// In some seeds honest nodes also restart in the middle of it.
func steerOverSlowLinks(d *nemesis.Dice) []plan.Fault {
	start := d.Share(0, 15)
	faults := steerFrom(d, start)
	if d.IntN(3) == 0 {
		faults = append(faults, briefCrashes(d, nemesis.OneOf(d, honestNames(d)...), start)...)
	}
	return faults
}

func steerFrom(d *nemesis.Dice, start plan.Duration) []plan.Fault {
	hop := plan.Duration(d.Plan.Hop())
	honest := honestNames(d)
	faults := []plan.Fault{{
		Kind: nemesis.Delay, Groups: [][]string{honest, honest}, At: start, Delay: d.Between(0, 2*hop), Jitter: d.Between(0, 3*hop),
	}}
	if len(d.Corrupt) > 0 {
		faults = append(faults, plan.Fault{Kind: scpattack.Steer, Target: d.Corrupt, At: start})
	}
	return faults
}

// briefCrashes has one node die several times, and return while the slot is still open.
func briefCrashes(d *nemesis.Dice, name string, start plan.Duration) (faults []plan.Fault) {
	hop := plan.Duration(d.Plan.Hop())
	if d.IntN(3) == 0 {
		return []plan.Fault{{Kind: nemesis.RollingRestart, Target: plan.Names{name}, At: start, For: d.Share(30, 50), Every: d.Between(hop, 4*hop)}}
	}
	points := scp.Points()
	point := nemesis.OneOf(d, points[:len(points)-len(scp.RarePoints())]...)
	for range 4 {
		faults = append(faults, plan.Fault{
			Kind: nemesis.Crash, Target: plan.Names{name}, Point: point, Keep: nemesis.OneOf(d, 0, 0, 100),
			At: start, Deadline: d.Share(80, 95), For: plan.Duration(time.Millisecond),
		})
		start += d.Share(0, 10)
	}
	return faults
}

// dependOnLiar has an honest node keep only those of its slices that hold a liar. The liar can then make it accept
// anything, yet the node may be all that two quorums share. Nobody need be promised progress, but all must agree.
func dependOnLiar(d *nemesis.Dice) []plan.Fault {
	if len(d.Corrupt) == 0 {
		return steerOverSlowLinks(d)
	}
	p := d.Plan
	start := d.Share(20, 40)
	faults := steerFrom(d, start)
	honest := honestNames(d)
	for _, i := range d.Perm(len(honest)) {
		id, _ := p.Find(honest[i])
		set, needsLiar := requiring(p.QuorumOf(id), d.Corrupt[0])
		change := plan.Fault{Kind: nemesis.QuorumChange, Target: plan.Names{honest[i]}, Quorum: &set, At: start}
		trial := *p
		trial.Faults = slices.Concat(p.Faults, faults, []plan.Fault{change})
		corrupt, lost := d.Faulty(&trial)
		promise, err := quorums.Guarantee(&trial, corrupt, lost)
		if needsLiar && err == nil && promise.Broken == "" {
			setOnNode(&p.Nodes[id], "unsafe_quorum", "true")
			faults = append(faults, change)
			// A client gets an answer first, since the cluster may never recover.
			deadline := d.Share(70, 70)
			for i := range faults {
				faults[i].When = nemesis.PointAnswer
				faults[i].Deadline = deadline
			}
			if d.IntN(4) > 0 {
				faults = append(faults, briefCrashes(d, honest[i], start)...)
			}
			break
		}
	}
	return faults
}

// requiring returns the slices of a set that hold one of the nodes at its top level.
func requiring(q plan.QuorumSet, name string) (plan.QuorumSet, bool) {
	at := slices.Index(q.Nodes, name)
	if at < 0 || q.Threshold < 2 {
		return q, false
	}
	rest := plan.QuorumSet{Threshold: q.Threshold - 1, Nodes: slices.Delete(slices.Clone(q.Nodes), at, at+1), Inner: q.Inner}
	return plan.QuorumSet{Threshold: 2, Nodes: []string{name}, Inner: []plan.QuorumSet{rest}}, true
}

// bridgeByLiar leaves the honest nodes, alone or in two groups, with only the liars to listen to.
func bridgeByLiar(d *nemesis.Dice) []plan.Fault {
	if len(d.Corrupt) == 0 {
		return steerOverSlowLinks(d)
	}
	honest := honestNames(d)
	d.Shuffle(len(honest), func(i, j int) { honest[i], honest[j] = honest[j], honest[i] })
	cut := plan.Fault{Kind: nemesis.Partition, At: d.Share(10, 30), For: d.Share(20, 70), Insist: true}
	for group := range slices.Chunk(honest, nemesis.OneOf(d, 1, (len(honest)+1)/2)) {
		cut.Groups = append(cut.Groups, slices.Concat(group, d.Corrupt))
	}
	return []plan.Fault{{Kind: anyAttack(d), Target: d.Corrupt, At: d.Share(0, 10)}, cut}
}
