package kauricheck

import (
	"cmp"
	"flag"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri"
	"github.com/faultline/faultline/internal/nodetest"
)

func init() {
	_ = flag.Set("rapid.seed", "1") // The command line, parsed later, may choose another.
}

// opening has n4 vote for A1 to A4, which locks it on A2, and commit A1.
const opening = `
	block A1
	block A2 parent=A1
	block A3 parent=A2
	block A4 parent=A3
	n4 gets n1 blocks A1 A2 A3 A4
	n4 sends votes A1
	n4 sends votes A2
	n4 sends votes A4
	n4 decides A1
`

// votesFor has n4 get a new block, and vote for it.
func votesFor(block string) string {
	name := strings.Fields(block)[0]
	return "block " + block + ";n4 gets n1 propose " + name + ";n4 sends votes " + name + ";"
}

var ruleCases = []struct{ name, script, cause string }{
	{"the next block", votesFor("X parent=A4") + "n4 decides A2", ""},
	{"a vote sent again, and one that a collector held back", "n4 restarts;n4 sends votes A4;n4 sends votes A3", ""},
	{"others' votes passed up after a timeout", "n1 sends timeout 1 qc=A3;n1 sends votes A3 names=n2,n3", ""},
	{"a later view that builds on the lock", votesFor("X parent=A2 view=2"), ""},
	{"a QC that outranks the lock", "block S parent=A1 view=2;n4 gets n2 propose S;" + votesFor("X parent=S view=3"), ""},
	{"a Byzantine voter", "n4 lies;" + votesFor("X parent=A3"), ""},
	{"a leader's own QC", "n1 sends propose A1;n1 sends propose A2;n1 sends propose A3;n1 gets n2 votes A3 names=n2,n3;n1 decides A1", ""},
	{"bad votes with a good sum", "n1 sends propose A3;n1 gets n2 votes A3 signers=n3;n1 gets n3 votes A3 signers=n2;n1 decides A1", ""},
	{"a leader's unsent block", "n1 sends propose A2", ""},

	{"two votes at one rank", "n4 restarts;" + votesFor("X parent=A3"), "double vote"},
	{"a leader's two proposals", "block X;n1 sends propose A1;n1 restarts;n1 sends propose X", "double vote"},
	{"two branches", "block B4 parent=A3;n4 gets n1 propose B4;" + votesFor("X parent=B4 justify=A3"), "two branches"},
	{"a lower rival", votesFor("X parent=A2"), "two branches"},
	{"a vote after the timeout", "n4 sends timeout 1 qc=A3;n4 restarts;" + votesFor("X parent=A4"), "vote after timeout"},
	{"a vote in a view that it left", "n4 sends new-view 2 qc=A3 tc=1;" + votesFor("X parent=A4"), "earlier view"},
	{"a stale QC", "n4 restarts;" + votesFor("X parent=A1 view=2"), "broken lock"},
	{"a block far above its QC", votesFor("X parent=A4 justify=A2"), "outside the window"},

	{"an unknown block", "block X parent=A4;n4 sends votes X", "ill-formed block"},
	{"a missing parent", "block A5 parent=A4;" + votesFor("X parent=A5 justify=A4"), "ill-formed block"},
	{"a wrong height", votesFor("X parent=A4 height=6"), "ill-formed block"},
	{"a usurper's block", votesFor("X parent=A4 by=n2"), "ill-formed block"},
	{"a usurper's ancestor", "block A5 parent=A4 by=n2;n4 gets n2 blocks A5;" + votesFor("X parent=A5 justify=A4"), "ill-formed block"},
	{"too few signers", votesFor("X parent=A4 names=n1,n2"), "ill-formed block"},
	{"a bitmap alone", votesFor("X parent=A4 signers=n1"), "ill-formed block"},
	{"a QC off the branch", "block B4 parent=A3;" + votesFor("X parent=A4 justify=B4"), "ill-formed block"},
	{"a falling view", "block A5 parent=A4 view=2;n4 gets n2 propose A5;" + votesFor("X parent=A5 justify=A4 view=1"), "ill-formed block"},
	{"a forged command", votesFor("X parent=A4 command-by=c2"), "ill-formed block"},

	{"a bad sum", "n4 sends votes A4 names=n3,n4 signers=n4,n3,n2", "bad aggregate"},
	{"a sibling's vote passed up", "n4 sends votes A4 names=n3,n4", "votes from outside the subtree"},
	{"a usurper's block passed down", "block X by=n2;n4 sends propose X", "unsigned proposal"},
	{"a usurper's block served", "block X by=n2;n4 sends blocks X", "ill-formed block"},
	{"a forged QC taken", "n4 sends update qc=A4 signers=n1", "bad certificate"},
	{"a short TC taken", "n3 sends new-view 2 tc=1 names=n1,n2", "bad certificate"},
	{"another's timeout", "n4 sends timeout 1 qc=A3 by=n1", "bad timeout"},
	{"a view that nothing opened", "n4 sends timeout 3 qc=A3 tc=1", "unjustified view"},
	{"a QC lost in a restart", "n4 restarts;n4 sends timeout 1 qc=A2", "forgotten QC"},

	{"a halt on conflicting certificates", "n4 halts", "conflicting commit"},
	{"a two-chain", "n4 decides A2", "commit without certificates"},
	{"a forged third link", "n4 gets n1 update qc=A4 signers=n1;n4 decides A2", "commit without certificates"},
	{"certificates that only another holds", "n3 decides A1", "commit without certificates"},
	{"a leader one vote short", "n1 sends propose A3;n1 gets n2 votes A3;n1 gets n2 votes A3;n1 decides A1", "commit without certificates"},
	{
		"bad votes with a bad sum",
		"n1 sends propose A3;n1 gets n2 votes A3 signers=n3;n1 gets n3 votes A3 signers=n4;n1 decides A1", "commit without certificates",
	},
	{
		"a chain that skips a view",
		"block X parent=A4 view=3;n4 gets n3 propose X;n4 gets n3 update qc=X;n4 decides A2;n4 decides A3", "commit without certificates",
	},
}

func TestRules(t *testing.T) {
	for _, c := range ruleCases {
		t.Run(c.name, func(t *testing.T) {
			rec := write(t, starOfFour(), opening+strings.ReplaceAll(c.script, ";", "\n"))
			f := Rules.Run(rec)
			if f.Cause != c.cause || (f.Verdict == finding.Pass) != (c.cause == "") {
				t.Fatalf("got %s, %q: %s", f.Verdict, f.Cause, f.Summary)
			}
			last := len(rec.Trace) - 1
			if c.cause != "" && (f.Events[len(f.Events)-1] != last || f.Nodes[0] != rec.Trace[last].Actor) {
				t.Errorf("it blames %v at %v, and not the last event: %s", f.Nodes, f.Events, f.Summary)
			}
		})
	}
}

func TestAMissedDutyHidesNoBrokenRule(t *testing.T) {
	p := starOfFour()
	maps.Copy(p.Settings, plan.Settings{"view_timeout": "4s", "max_timeout": "8s", "child_wait": "100ms", "block_interval": "10ms", "idle_interval": "100ms"})
	rec := write(t, p, opening+"n4 halts\nn4 decides A2\nn4 decides A3")
	rec.Trace[len(rec.Trace)-3].Data = []byte("censorship")
	first := Rules.Run(rec)
	got := []string{first.Cause}
	for _, f := range Rules.Others(rec, first) {
		got = append(got, cmp.Or(f.Cause, string(f.Verdict)))
	}
	if want := []string{"needless timeout", "not judged", "commit without certificates"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRulesWithRealSignatures(t *testing.T) {
	p := starOfFour()
	p.Crypto = plan.RealCrypto
	rec := write(t, p, opening+"n4 sends votes A4 signers=n3")
	f := Rules.Run(rec)
	if f.Cause != "bad aggregate" || !slices.Equal(f.Events, []int{len(rec.Trace) - 1}) {
		t.Errorf("got %q at %v: %s", f.Cause, f.Events, f.Summary)
	}
}

func TestRulesAreNotJudgedWithoutTheFanout(t *testing.T) {
	rec := write(t, starOfFour(), opening)
	rec.Plan.Settings["fanout"] = "auto"
	f := Rules.Run(rec)
	if f.Verdict != finding.Inconclusive {
		t.Errorf("got %s: %s", f.Verdict, f.Summary)
	}
}

func TestTheCheckersScheduleIsTheReplicas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := nodetest.Plan(rapid.IntRange(2, 120).Draw(t, "members"))
		if rapid.Bool().Draw(t, "set") {
			p.Settings["fanout"] = plan.Setting(strconv.Itoa(rapid.IntRange(1, p.Members()-1).Draw(t, "fanout")))
			p.Settings["leaders"] = "n2, n2 n1"
		}
		config, err := kauri.Configure(p)
		if err != nil {
			t.Fatal(err)
		}
		c := clusterOf(p)
		for view := uint64(1); view < 200; view++ {
			if c.leader(view) != config.Shape(view).Leader || c.cycle() != config.Cycle() {
				t.Fatalf("view %d is led by %v, not %v", view, config.Shape(view).Leader, c.leader(view))
			}
			shape := config.Shape(view)
			id := plan.ID(view * 7 % uint64(p.Members()))
			position := c.position(view, id)
			if position.parent != shape.Parent(id) || !position.children.Equal(shape.Children(id)) || position.height != shape.Height(id) || c.levels != config.Levels() {
				t.Fatalf("in view %d, %v does not sit at %+v", view, id, position)
			}
		}
	})
}

func TestARunWithNothingToJudgeIsNoPass(t *testing.T) {
	rec := write(t, starOfFour(), "n1 lies\nn2 lies\nn3 lies\nn4 lies")
	for _, f := range []finding.Finding{Rules.Run(rec), Reconfiguration.Run(rec), Accountability.Run(rec)} {
		if f.Verdict != finding.NotJudged || f.Summary == "" {
			t.Errorf("%s: got %s (%s)", f.Checker, f.Verdict, f.Summary)
		}
	}
}
