package plan

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

const sample = `format = 1
protocol = "scp"
duration = "2s"
crypto = "model"
quorum = "2 of (a, 1 of (b, c))"
settings = {fanout = 3, fast = true}
machine = {latency = "1ms", uplink = "2.5Mbit"}
workload = {name = "register", keys = 1, timeout = "1s", retry = "1s"}
node = [{name = "a"}, {name = "b", peers = ["a"]}, {name = "c"}, {name = "a2", twin_of = "a"}]
client = [{name = "c1", script = ["1s cas k0 5 6"]}]
step = [{fault = "kill", target = "a, b"}, {fault = "pause", target = ["c"]}]
`

func TestAPlanReadsAsWritten(t *testing.T) {
	p, err := Unmarshal([]byte(sample))
	if err != nil {
		t.Fatal(err)
	}
	switch {
	case p.Members() != 3 || !slices.Equal(p.Instances(0), []ID{0, 3}) || p.Quorum.Inner[0].Threshold != 1:
		t.Errorf("the nodes are %+v under %v", p.Nodes, p.Quorum)
	case p.Settings["fanout"] != "3" || p.Settings["fast"] != "true" || p.Machine.Uplink != 2_500_000:
		t.Errorf("the settings are %v on %+v", p.Settings, p.Machine)
	case !slices.Equal(p.Faults[0].Target, Names{"a", "b"}) || p.Clients[0].Script[0].Op != Op{Kind: CAS, Old: 5, Value: 6}:
		t.Errorf("the steps are %+v, and the clients %+v", p.Faults, p.Clients)
	}
	saved, err := Unmarshal([]byte("\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n\r\n")))
	if diff := cmp.Diff(p, saved); err != nil || diff != "" {
		t.Errorf("with a byte-order mark and CRLF: %v %s", err, diff)
	}
}

func TestABadPlanNamesItsCause(t *testing.T) {
	for _, c := range []struct{ old, edited, want string }{
		{"format = 1", "format = 2\nnovelty = 1", "use a newer faultline"},
		{"format = 1", "", "this is not a plan"},
		{"duration", "duraton", `line 3: unknown key "duraton"; did you mean "duration"?`},
		{`"2s"`, `"2"`, "is not a duration"},
		{`fault = "pause"`, `fault = "pause", for = 3`, `for: "3" is not a duration`},
		{`"2.5Mbit"`, `25`, `uplink: "25" is not a bandwidth`},
		{"2 of (a,", "3 of (a,", "the threshold must be from 1 to its 2 entries"},
		{"(b, c))", "(b, c)", "a bracket is not closed"},
		{"(b, c))", "(b, a))", "it names a twice"},
		{"(b, c))", "(1 of (1 of (1 of (1 of (b))))))", "nests deeper than 4"},
		{`{name = "c"}`, `{name = "b"}`, "used twice"},
		{`{name = "c"}`, `{name = "c; rm"}`, "letters, digits"},
		{`twin_of = "a"`, `twin_of = "d"`, `unknown node "d"`},
		{"cas k0 5 6", "cas k0 5", "write it like"},
	} {
		if _, err := Unmarshal([]byte(strings.Replace(sample, c.old, c.edited, 1))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q: got %v, want %q", c.edited, err, c.want)
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, file []byte) {
		p, err := Unmarshal(file)
		if err != nil {
			return
		}
		written, err := Marshal(p)
		if err == nil {
			_, err = Unmarshal(written)
		}
		if err != nil {
			t.Errorf("%v in\n%s", err, written)
		}
	})
}

func TestSetsAgreeWithLists(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(label string) []ID {
			return slices.Sorted(slices.Values(rapid.SliceOfDistinct(rapid.Map(rapid.IntRange(0, 200), func(n int) ID { return ID(n) }), rapid.ID).Draw(t, label)))
		}
		a, b := draw("a"), draw("b")
		rest := slices.DeleteFunc(slices.Clone(a), func(id ID) bool { return slices.Contains(b, id) })
		x, y := SetOf(a...), SetOf(b...)
		if !slices.Equal(x.Without(y).IDs(), rest) || x.Union(y).Len() != len(rest)+len(b) ||
			x.Intersect(y).Len() != len(a)-len(rest) || x.Within(y) != (len(rest) == 0) || x.Equal(y) != slices.Equal(a, b) {
			t.Errorf("sets of %v and %v", a, b)
		}
	})
}
