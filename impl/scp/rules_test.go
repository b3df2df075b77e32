package scp

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/internal/nodetest"
)

func parseSet(t *testing.T, text string) plan.QuorumSet {
	var named plan.QuorumSet
	if err := named.UnmarshalText([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return named
}

func TestNormalForm(t *testing.T) {
	p := nodetest.Plan(6)
	for spelt, want := range map[string]string{
		"2 of (n3, 1 of (n1), 1 of (1 of (n2)))":   "2 of (n1, n2, n3)",
		"1 of (1 of (2 of (n2, n1)))":              "2 of (n1, n2)",
		"2 of (2 of (n5, n4), 1 of (n3, n2), n6)":  "2 of (n6, 1 of (n2, n3), 2 of (n4, n5))",
		"2 of (1 of (2 of (n1, n2)), 1 of (n3))  ": "2 of (n3, 2 of (n1, n2))",
	} {
		got := normalForm(p, parseSet(t, spelt)).Named(p).String()
		if got != want {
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
	rated.Nodes[0].Org = "pair"
	rated.Nodes[1].Org = "pair"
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
		for _, c := range net.leaderWeights(0, net.sets[0]) {
			got[c.id] = c.weight
		}
		diff := cmp.Diff(want, got)
		if diff != "" {
			t.Error(diff)
		}
	}
}

func TestCombineUnitesCommandsUnderTheLatestTimestamp(t *testing.T) {
	cluster := loneNode(t)
	sign := func(client plan.ID, seq uint64) command.Batch {
		id := command.ID{Client: plan.FirstClient + client, Seq: seq}
		return command.Sign(cluster.Keys.Keyring(id.Client), id, plan.Op{}).Raw
	}
	got := combine([]value{statement.NewValue(9, slices.Concat(sign(1, 1), sign(2, 1))), statement.NewValue(4, slices.Concat(sign(0, 1), sign(1, 1)))}, mostCommandsPerClient)
	want := statement.NewValue(9, slices.Concat(sign(0, 1), sign(1, 1), sign(2, 1)))
	if got != want {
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
		_, err := Prepare(p)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v, want %q", settings, err, want)
		}
	}
}
