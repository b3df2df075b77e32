package branch

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/planedit"
	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/internal/testbed"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol/builtin"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/eventcodec"
	"github.com/faultline/faultline/nemesis"
)

func text(p *plan.Plan) []byte { return testbed.Must(plan.Marshal(p)) }

// descend checks each of several generations of branches from each of a few seeds.
func descend(t *testing.T, s *scenario.Scenario, check func(parent, child *plan.Plan)) {
	t.Helper()
	const seeds, generations = 12, 8
	made := 0
	for seed := range uint64(seeds) {
		parent := testbed.Plan(s, seed)
		for generation := range uint64(generations) {
			origin := &Origin{Parent: parent, At: parent.Duration / 3, Donor: testbed.Plan(s, seed+1)}
			before := text(parent)
			child := Make(testbed.Harness, s, origin, seed*generations+generation)
			if child == nil {
				continue
			}
			if !bytes.Equal(before, text(parent)) {
				t.Fatalf("branching changed the parent:\n%s", before)
			}
			if !bytes.Equal(text(child), text(Make(testbed.Harness, s, origin, seed*generations+generation))) {
				t.Fatal("one seed gave two branches")
			}
			check(parent, testbed.Must(plan.Unmarshal(text(child))))
			parent = child
			made++
		}
	}
	if made < seeds*generations*9/10 {
		t.Errorf("only %d of %d tries gave a branch", made, seeds*generations)
	}
}

func TestBranchesStayInsideTheFaultModel(t *testing.T) {
	for _, name := range []string{"scp", "kauri"} {
		proto := testbed.Must(testbed.Protocols.Find(name))
		descend(t, testbed.Load(name+"-swarm"), func(parent, child *plan.Plan) {
			// A few seeds test safety alone.
			before := testbed.Must(proto.Nemesis().Guarantee(parent))
			owed, err := proto.Nemesis().Guarantee(child)
			if err != nil || owed.Broken != "" || before.ServesClients && !owed.ServesClients || testbed.Harness.Validate(child) != nil {
				t.Fatalf("the branch is owed %+v (%v):\n%s", owed, err, text(child))
			}
		})
	}
}

func TestBranchesKeepToWhatTheScenarioFixes(t *testing.T) {
	s := testbed.Load("kauri-swarm")
	s.Nodes = new(5)
	s.Duration = new(1500 * ms)
	s.Faults = plan.Names{"kill", "delay"}
	s.Settings = plan.Settings{"fanout": "2"}
	descend(t, s, func(_, child *plan.Plan) {
		unasked := slices.ContainsFunc(child.Faults, func(f plan.Fault) bool { return !slices.Contains(s.Faults, string(f.Kind)) })
		if unasked || len(child.Nodes) != 5 || child.Duration != *s.Duration || child.Settings["fanout"] != "2" {
			t.Fatalf("the branch leaves the scenario:\n%s", text(child))
		}
	})
}

func TestBranchesKeepTheFaultsThatWereAskedFor(t *testing.T) {
	s := testbed.Load("kauri")
	s.Byzantine = new(2)
	s.OptionalFaults = false
	s.Faults = plan.Names{"kill", "equivocate"}
	n := testbed.Must(testbed.Protocols.Find("kauri")).Nemesis()
	descend(t, s, func(parent, child *plan.Plan) {
		corrupt, _ := n.Faulty(child)
		if corrupt.Len() != 2 || !maps.Equal(kindsOf(parent), kindsOf(child)) {
			t.Fatalf("the branch has less than was asked for:\n%s", text(child))
		}
	})
}

func kindsOf(p *plan.Plan) map[plan.FaultKind]bool {
	kinds := map[plan.FaultKind]bool{}
	for _, f := range p.Faults {
		kinds[f.Kind] = true
	}
	return kinds
}

func TestTacticsLeaveTheUsersSettingsAlone(t *testing.T) {
	s := testbed.Load("kauri-swarm")
	s.Settings = plan.Settings{"leaders": "n1 n2", "blocks_per_view": "7"}
	descend(t, s, func(parent, child *plan.Plan) {
		for _, p := range []*plan.Plan{parent, child} {
			if p.Settings["leaders"] != "n1 n2" || p.Settings["blocks_per_view"] != "7" {
				t.Fatalf("the settings are %v", p.Settings)
			}
		}
	})
}

func TestAFaultWithItsOwnDrawStaysOnItsNode(t *testing.T) {
	kauri := builtin.Kauri()
	kauri.Faults = []nemesis.Kind{{
		Name: "cut-first", Keys: []string{"target"},
		Demand: func(f *nemesis.Active) nemesis.Demands { return nemesis.Demands{Links: f.Cut()} },
		Draw: func(_ *nemesis.Dice, f *plan.Fault) error {
			f.Target = plan.Names{"n1"}
			return nil
		},
	}}
	h := &lifecycle.Harness{Protocols: testbed.Must(registry.New(kauri))}
	s := testbed.Load("kauri")
	s.Faults = plan.Names{"cut-first"}
	parent := testbed.Must(s.Plan(h.Protocols, 1))
	for seed := range uint64(50) {
		child := Make(h, s, &Origin{Parent: parent, At: parent.Duration / 2, Node: 2}, seed)
		if child == nil || slices.ContainsFunc(child.Faults, func(f plan.Fault) bool { return f.Target[0] != "n1" }) {
			t.Fatalf("seed %d gives %+v", seed, child)
		}
	}
}

func TestAStrikeRepeatsTheRunUpToItsMoment(t *testing.T) {
	s := testbed.Load("kauri-swarm")
	s.Duration = new(1000 * ms)
	s.Faults = plan.Names{"kill", "partition"}
	parent := testbed.Plan(s, 1)
	m := maker{
		Origin: &Origin{Parent: parent, At: 500 * ms}, Dice: &nemesis.Dice{Rand: plan.Stream(1), Plan: planedit.Copy(parent)},
		scenario: s, protocol: testbed.Must(testbed.Protocols.Find("kauri")),
	}
	if !m.strikeAtMoment() || !m.finish(testbed.Harness) {
		t.Fatal("no branch")
	}
	hashes := func(p *plan.Plan) (prefix, whole string) {
		trace := testbed.Simulate(p).Trace
		end := slices.IndexFunc(trace, func(e record.Event) bool { return e.At > m.At.Std() })
		return eventcodec.Hash(trace[:end]), eventcodec.Hash(trace)
	}
	prefix, whole := hashes(parent)
	childPrefix, childWhole := hashes(m.Plan)
	if prefix != childPrefix || whole == childWhole {
		t.Errorf("the same prefix: %v; the same run: %v", prefix == childPrefix, whole == childWhole)
	}
}

func TestTheDensestSeedIsOfTheKindAskedForAndHasManyFaults(t *testing.T) {
	s := testbed.Load("kauri-swarm")
	n := testbed.Must(testbed.Protocols.Find("kauri")).Nemesis()
	choices := ChoicesOf(testbed.Harness, s)
	moreFaults := 0
	for tactic := range 1 + choices.OwnTactics + choices.GeneralTactics {
		pick := Pick{Tactic: tactic, Size: choices.Smallest, Candidates: 1}
		first := testbed.Plan(s, DensestSeed(testbed.Harness, s, 1, pick))
		pick.Candidates = 8
		densest := testbed.Plan(s, DensestSeed(testbed.Harness, s, 1, pick))
		if n.TacticOf(densest.Seed) != tactic || densest.Members() != 4 {
			t.Errorf("%+v gives tactic %d and %d members", pick, n.TacticOf(densest.Seed), densest.Members())
		}
		moreFaults += len(densest.Faults) - len(first.Faults)
	}
	if moreFaults <= 0 {
		t.Errorf("the densest have %+d faults", moreFaults)
	}
}

func TestTheChoicesLeaveNoTacticOut(t *testing.T) {
	n := testbed.Must(testbed.Protocols.Find("kauri")).Nemesis()
	drawn := map[int]bool{}
	for seed := range uint64(1000) {
		drawn[n.TacticOf(seed)] = true
	}
	if c := ChoicesOf(testbed.Harness, testbed.Load("kauri-swarm")); len(drawn) != 1+c.OwnTactics+c.GeneralTactics {
		t.Errorf("the choices are %+v, and seeds have the tactics %v", c, drawn)
	}
}

func TestTacticOfNamesTheTacticThatTheSeedDraws(t *testing.T) {
	kauri := builtin.Kauri()
	var drawn int
	kauri.Tactics = nil
	for i := range 3 {
		kauri.Tactics = append(kauri.Tactics, func(*nemesis.Dice) []plan.Fault {
			drawn = i + 1
			return nil
		})
	}
	protocols := testbed.Must(registry.New(kauri))
	for seed := range uint64(50) {
		drawn = 0
		testbed.Must(testbed.Load("kauri-swarm").Plan(protocols, seed))
		named := protocols[0].Nemesis().TacticOf(seed)
		if named != drawn && (drawn != 0 || named <= len(kauri.Tactics)) {
			t.Errorf("seed %d draws tactic %d, not %d", seed, drawn, named)
		}
	}
}
