package scp

import (
	"flag"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/quorum"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/internal/nodetest"
	"github.com/faultline/faultline/internal/nodetest/scptest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line, parsed later, may choose another.
	os.Exit(m.Run())
}

// loneNode returns a bed of four in which only n1 runs, and is nominating.
func loneNode(t rapid.TB) *nodetest.Bed { return loneNodeOf(t, nodetest.Plan(4)) }

func loneNodeOf(t rapid.TB, p *plan.Plan) *nodetest.Bed {
	maker, err := Prepare(p)
	if err != nil {
		t.Fatal(err)
	}
	bed := nodetest.NewBed(p, maker)
	bed.Start(0)
	bed.Advance(time.Second, plan.SetOf(0), func() {})
	return bed
}

func mustNotHavePanicked(t rapid.TB, bed *nodetest.Bed) {
	if at := slices.IndexFunc(bed.Trace, func(e record.Event) bool { return e.Kind == record.Panic }); at >= 0 {
		t.Fatalf("%s\n%s", bed.Trace[at].Data, bed.Trace[at+1].Data)
	}
}

var anyWellFormedBody = rapid.Custom(func(t *rapid.T) statement.Body {
	values := rapid.SampledFrom([]value{statement.NewValue(1, nil), statement.NewValue(2, nil), statement.NewValue(3, nil)})
	counters := rapid.SampledFrom([]counter{1, 2, 3, infinity})
	anyBallot := rapid.Custom(func(t *rapid.T) ballot { return ballot{N: counters.Draw(t, "n"), Value: values.Draw(t, "x")} })
	s := statement.Body{Kind: statement.Kind(rapid.IntRange(0, 3).Draw(t, "kind")), B: anyBallot.Draw(t, "b")}
	s.NH = min(s.B.N, counters.Draw(t, "h"))
	s.NC = min(s.NH, counters.Draw(t, "c"))
	switch s.Kind {
	case statement.Nominate:
		s.Votes = with([]value{s.B.Value}, values.Draw(t, "vote"))
		s.Accepted = s.Votes[:rapid.IntRange(0, len(s.Votes)).Draw(t, "accepted")]
	case statement.Prepare:
		if s.P, s.PPrime = anyBallot.Draw(t, "p"), anyBallot.Draw(t, "p'"); !aborts(s.P, s.PPrime) {
			s.PPrime = ballot{}
		}
		if s.NH > s.P.N || rapid.Bool().Draw(t, "unconfirmed") {
			s.NC, s.NH = 0, 0
		}
	case statement.Confirm:
		s.NP = counters.Draw(t, "p")
	case statement.Externalize:
		s.B.N = s.NC
	}
	return s
})

// The node panics if its ballot state breaks an invariant or its steps do not come to rest.
func TestInvariantsHoldWhateverAllPeersSay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bed := loneNode(t)
		trusted := statement.NumberQuorumSet(bed.Plan, bed.Plan.Quorum)
		t.Repeat(map[string]func(*rapid.T){
			"hear": func(t *rapid.T) {
				body, slot := anyWellFormedBody.Draw(t, "body"), rapid.Uint64Range(1, 2).Draw(t, "slot")
				for id := range (plan.Set{rapid.Uint64Range(1, 7).Draw(t, "senders") << 1}).All() {
					s := statement.Statement{Sender: id, Slot: slot, Quorum: trusted, Body: body}
					bed.Receive(id, 0, scptest.Message(s, bed.Keys.Keyring(id)))
				}
			},
			"wait": func(*rapid.T) { bed.Advance(300*time.Millisecond, plan.SetOf(0), func() {}) },
			"restart": func(*rapid.T) {
				bed.Crash(0, 0)
				bed.Start(0)
			},
		})
		mustNotHavePanicked(t, bed)
	})
}

func FuzzMessage(f *testing.F) {
	everyone := plan.FirstN(plan.MaxNodes)
	for _, m := range []statement.Message{
		{Head: math.MaxUint64},
		{Route: []plan.ID{0, 0}},
		{Route: []plan.ID{0, 1999}},
		{Request: &statement.Request{Slot: math.MaxUint64, Count: math.MaxUint64, Helpers: everyone, Lacking: everyone, Unheard: everyone}},
		{Request: &statement.Request{Count: 3, Wanted: everyone, Trail: []plan.ID{1999, 1}}},
		{Request: &statement.Request{Count: 3, Helpers: everyone, Trail: []plan.ID{1}}},
	} {
		f.Add(m.Encode(), []byte{})
	}
	for _, text := range []string{"NOMINATE X=[t1] Y=[t2]", "PREPARE b=(inf,t1) p=(1,t2) h=1", "EXTERNALIZE c=(1,t1) h=inf"} {
		body := scptest.Body(f, text)
		f.Add([]byte{}, body.Append(nil))
	}
	f.Fuzz(func(t *testing.T, message, body []byte) {
		bed := loneNode(t)
		trusted := statement.NumberQuorumSet(bed.Plan, bed.Plan.Quorum).Append(nil)
		for id := plan.ID(1); id < 4; id++ {
			signed := statement.Envelope{Sender: id, Slot: 1, Quorum: trusted, Body: body}.Sign(bed.Keys.Keyring(id))
			bed.Receive(id, 0, message)
			bed.Receive(id, 0, statement.Message{Statements: signed}.Encode())
		}
		mustNotHavePanicked(t, bed)
	})
}

func parseSet(t *testing.T, p *plan.Plan, text string) quorum.Set {
	var named plan.QuorumSet
	if err := named.UnmarshalText([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return quorum.Resolve(p, named)
}

func TestNormalForm(t *testing.T) {
	p := nodetest.Plan(6)
	for spelt, want := range map[string]string{
		"2 of (n3, 1 of (n1), 1 of (1 of (n2)))":   "2 of (n1, n2, n3)",
		"1 of (1 of (2 of (n2, n1)))":              "2 of (n1, n2)",
		"2 of (2 of (n5, n4), 1 of (n3, n2), n6)":  "2 of (n6, 1 of (n2, n3), 2 of (n4, n5))",
		"2 of (1 of (2 of (n1, n2)), 1 of (n3))  ": "2 of (n3, 2 of (n1, n2))",
	} {
		if got := normalForm(parseSet(t, p, spelt)).Named(p).String(); got != want {
			t.Errorf("%s became %s, want %s", spelt, got, want)
		}
	}
}

func TestWeights(t *testing.T) {
	const full = uint64(fullWeight)
	nested := nodetest.Plan(6)
	nested.Nodes[0].Quorum = &plan.QuorumSet{Threshold: 3, Nodes: []string{"n1", "n2", "n3"}, Inner: []plan.QuorumSet{
		{Threshold: 2, Nodes: []string{"n4", "n5", "n6"}},
	}}
	rated := nodetest.Plan(5)
	rated.Nodes[0].Org, rated.Nodes[1].Org = "pair", "pair"
	for i, rank := range []plan.Setting{"high", "high", "high", "medium", "low"} {
		rated.Nodes[i].Settings = plan.Settings{"quality": rank}
	}
	for p, want := range map[*plan.Plan][]uint64{
		nested: {full, full / 3 * 2, full / 3 * 2, full/9*4 + 3, full/9*4 + 3, full/9*4 + 3},
		rated:  {full / 2, full / 2, full, full / 30, 0},
	} {
		got := make([]uint64, len(want))
		net, err := newNetwork(p)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range net.weigh(0, net.sets[0]) {
			got[c.id] = c.weight
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestCombineUnitesCommandsUnderTheLatestTimestamp(t *testing.T) {
	bed := loneNode(t)
	sign := func(client plan.ID, seq uint64) command.Batch {
		id := command.ID{Client: plan.FirstClient + client, Seq: seq}
		return command.Sign(bed.Keys.Keyring(id.Client), id, plan.Op{}).Raw
	}
	got := combine([]value{statement.NewValue(9, slices.Concat(sign(1, 1), sign(2, 1))), statement.NewValue(4, slices.Concat(sign(0, 1), sign(1, 1)))})
	if want := statement.NewValue(9, slices.Concat(sign(0, 1), sign(1, 1), sign(2, 1))); got != want {
		t.Errorf("got %v %v, want %v %v", got, got.Batch(), want, want.Batch())
	}
}

func TestBadSettingsNameTheirCause(t *testing.T) {
	for want, settings := range map[string]plan.Settings{
		"setting timeout is":     {"timeout": "soon"},
		"at least the timeout":   {"timeout": "2s", "timeout_cap": "1s"},
		"critical, high, medium": {"quality": "best"},
		"nobody could lead":      {"quality": "low"},
		`"rebroadcast"`:          {"rebroadcats": "1s"},
	} {
		p := nodetest.Plan(4)
		p.Settings = settings
		if _, err := Prepare(p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v, want %q", settings, err, want)
		}
	}
}
