package search

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/internal/states"
	"github.com/faultline/faultline/harness/internal/testbed"
	"github.com/faultline/faultline/harness/plan"
)

const swarm = "kauri-swarm"

func newGuide() *Guide {
	return New(testbed.Harness, []pipeline.Source{pipeline.FromScenario(swarm, testbed.Load(swarm), nil)}, (*pipeline.Source).CanBranch)
}

func visiting(seed, cost uint64, ids ...states.ID) *pipeline.Observed {
	run := &pipeline.Observed{Plan: &plan.Plan{Seed: seed}, Profile: states.Profile{Cost: cost}}
	for _, id := range ids {
		run.Visits = append(run.Visits, states.Visit{State: id, Count: 1})
	}
	return run
}

func TestTheCorpusPutsRareStatesAndCheapRunsFirst(t *testing.T) {
	const common, rare, cheapSeed, rareSeed = 1, 2, 1000, 1001
	c := newCorpus()
	for seed := range uint64(3 * mostEntries) {
		c.add(visiting(seed, 100, common), new(lineage))
	}
	c.add(visiting(cheapSeed, 50, common), new(lineage))
	c.add(visiting(rareSeed, 100, common, rare), new(lineage))
	if len(c.entries) != mostEntries || c.entries[0].Plan.Seed != rareSeed || c.entries[1].Plan.Seed != cheapSeed {
		t.Errorf("%d entries begin with the seeds %d and %d", len(c.entries), c.entries[0].Plan.Seed, c.entries[1].Plan.Seed)
	}
	chance := plan.Stream(1)
	for range 1000 {
		c.choose(chance)
	}
	if c.entries[0].branches > 200 {
		t.Errorf("one entry got %d of 1000 branches", c.entries[0].branches)
	}
}

func TestOneSeedsDescendantsDoNotTakeOverTheSearch(t *testing.T) {
	const seeds, rounds, luckySeed = 100, 1000, 0
	c := newCorpus()
	// Each run reaches a state of its own, and the lucky seed and its descendants do so at a third of the cost.
	next := states.ID(0)
	run := func(seed uint64, from *lineage) {
		cost := uint64(300)
		if seed == luckySeed {
			cost = 100
		}
		next++
		c.add(visiting(seed, cost, next), from)
	}
	for seed := range uint64(seeds) {
		run(seed, new(lineage))
	}
	chance := plan.Stream(1)
	bySeed := map[uint64]int{}
	for range rounds {
		origin, from := c.choose(chance)
		bySeed[origin.Parent.Seed]++
		run(origin.Parent.Seed, from)
	}
	if lucky := bySeed[luckySeed]; lucky < 2*rounds/seeds || lucky > rounds/5 {
		t.Errorf("the lucky seed had %d of %d branches, and %d seeds had any", lucky, rounds, len(bySeed))
	}
}

func TestRestoreRunsOnlyWhatThisBuildTolerates(t *testing.T) {
	text := func(edit func(*plan.Plan)) string {
		p := testbed.Plan(testbed.Load(swarm), 1)
		edit(p)
		return string(testbed.Must(plan.Marshal(p)))
	}
	sound := text(func(*plan.Plan) {})
	g := newGuide()
	fingerprint := g.sources[0].Fingerprint(testbed.Harness)
	saved := Saved{
		"another-swarm": {Plans: []string{"kept as it is"}},
		swarm: {Fingerprint: fingerprint, Visits: map[states.ID]uint32{7: 100}, Plans: []string{
			"format = 99",
			text(func(p *plan.Plan) { p.Faults = []plan.Fault{{Kind: "flood"}} }),
			text(func(p *plan.Plan) {
				p.Faults = []plan.Fault{{Kind: "wipe", Target: plan.Names{"n1", "n2", "n3", "n4"}}}
			}),
			sound,
		}},
	}
	if leftOut := g.Restore(testbed.Must(Decode(bytes.NewReader(testbed.Must(saved.Encode()))))); leftOut != 3 {
		t.Errorf("%d plans were left out, not 3", leftOut)
	}
	want := Saved{"another-swarm": saved["another-swarm"], swarm: {Fingerprint: fingerprint, Visits: map[states.ID]uint32{7: 51}, Plans: []string{sound}}}
	if diff := cmp.Diff(want, testbed.Must(g.Save())); diff != "" {
		t.Error(diff)
	}
	if job := g.Steer(pipeline.Job{}); job.Origin == nil || !job.Origin.Unchanged {
		t.Errorf("the first job is %+v, and not the saved plan", job)
	}
}

func TestPlansDoNotOutliveTheScenarioThatGaveThem(t *testing.T) {
	guideOf := func(localReads bool) *Guide {
		s := testbed.Load(swarm)
		s.LocalReads = localReads
		return New(testbed.Harness, []pipeline.Source{pipeline.FromScenario(swarm, s, nil)}, (*pipeline.Source).CanBranch)
	}
	unsafe := guideOf(true)
	unsafe.Restore(nil)
	unsafe.corpora[0].untried = []*plan.Plan{testbed.Must(unsafe.sources[0].Draw(testbed.Harness, 1))}
	saved := testbed.Must(unsafe.Save())
	same := guideOf(true).Restore(saved)
	mended := guideOf(false).Restore(saved)
	if same != 0 || mended != 1 {
		t.Errorf("the same scenario left out %d plans, and the mended one %d", same, mended)
	}
}

func TestMergeIsBoundedAndFair(t *testing.T) {
	var parts []Saved
	for shard := range uint32(3) {
		c := savedCorpus{Plans: []string{"shared"}, Visits: map[states.ID]uint32{1: 10 + shard, states.ID(2 + shard): 1}}
		for rank := range mostSaved {
			c.Plans = append(c.Plans, fmt.Sprint(shard, "/", rank))
		}
		parts = append(parts, Saved{swarm: c})
	}
	changed := Saved{swarm: {Fingerprint: "another", Plans: []string{"of a changed scenario"}}}
	merged := Merge(append(parts, nil, changed)...)[swarm]
	want := savedCorpus{Plans: []string{"shared", "0/0", "1/0", "2/0", "0/1"}, Visits: map[states.ID]uint32{1: 12, 2: 1, 3: 1, 4: 1}}
	if diff := cmp.Diff(want, savedCorpus{Plans: merged.Plans[:5], Visits: merged.Visits}); diff != "" || len(merged.Plans) != mostSaved {
		t.Errorf("%d plans\n%s", len(merged.Plans), diff)
	}
}

func TestDecodeNamesWhatIsWrong(t *testing.T) {
	zipped := func(text string) []byte {
		var content bytes.Buffer
		w := gzip.NewWriter(&content)
		testbed.Must(w.Write([]byte(text)))
		return testbed.Must(&content, w.Close()).Bytes()
	}
	whole := testbed.Must(Saved{}.Encode())
	for want, contents := range map[string][][]byte{
		"has format 2": {zipped(`{"format": 2, "scenarios": []}`)},
		"is damaged":   {nil, whole[:len(whole)-1], zipped("{}"), zipped(`{"format": 1, "scenarios": {"a": {"visits": {"4000000000": 1}}}}`)},
	} {
		for _, content := range contents {
			_, err := Decode(bytes.NewReader(content))
			if err == nil || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("%q gives %v, not %q", content, err, want)
			}
		}
	}
}
