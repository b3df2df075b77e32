package faults

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/impl/server"
	"github.com/faultline/faultline/internal/tomlfile"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/byzantine"
)

var toySystem = System{
	Name: "toy", Capabilities: ^plan.Capabilities(0),
	Points: []string{"vote", "leader"}, Roles: []string{"leader"}, Faults: []nemesis.Kind{freezeDisk},
}

// freezeDisk has actions, a parameter and a built-in demand.
var freezeDisk = nemesis.Kind{
	Name:   "freeze-disk",
	Keys:   []string{"target", "every"},
	Params: []string{"file"},
	Demand: func(f *nemesis.Active) nemesis.Demands {
		return nemesis.Demands{
			Links:   f.Cut(),
			Actions: nemesis.Tell(f.Targets, "freeze "+string(f.Params["file"])),
			Undo:    nemesis.Tell(f.Targets, "thaw"),
		}
	},
}

func mustNew(t *testing.T, s System) *Nemesis {
	t.Helper()
	n, err := New(s)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func flatPlan(nodes int, seed uint64) *plan.Plan {
	p := &plan.Plan{Seed: seed, Duration: 10_000 * ms}
	for id := range plan.ID(nodes) {
		p.Nodes = append(p.Nodes, plan.Node{Name: id.String(), Org: fmt.Sprint("org", int(id/2+1))})
	}
	p.Quorum = plan.ByzantineQuorum(p.Names(plan.FirstN(nodes)))
	return p
}

// TestScripts drives an executor over four nodes for ten seconds. The commands are
// "steps" with a scenario's steps, "until TIME", "point NODE NAME VALUE",
// "decide NODE HEIGHT", "answer NODE", "down NODE FAULT", "confirm FAULT", "widen", "overtime", "heal" and "summary".
func TestScripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		var s script
		datadriven.RunTest(t, path, s.run)
	})
}

type script struct {
	plan     *plan.Plan
	executor *Executor
	now      time.Duration
	out      strings.Builder
}

func (s *script) run(t *testing.T, d *datadriven.TestData) string {
	s.out.Reset()
	number := func(i int) (n uint64) {
		if _, err := fmt.Sscan(d.CmdArgs[i].Key, &n); err != nil {
			t.Fatal(err)
		}
		return n
	}
	node := func() plan.ID { return s.plan.SetOf([]string{d.CmdArgs[0].Key}).IDs()[0] }
	until := s.now
	switch d.Cmd {
	case "steps":
		return s.load(t, d.Input)
	case "until":
		until, _ = time.ParseDuration(d.CmdArgs[0].Key)
	case "point":
		s.executor.Observe(&record.Event{Kind: record.Point, At: s.now, Actor: node(), Data: []byte(d.CmdArgs[1].Key), Num: number(2)})
	case "decide":
		s.executor.Observe(&record.Event{Kind: record.Decide, At: s.now, Actor: node(), Num: number(1)})
	case "answer":
		answer := record.EncodeCompletion(record.Result{Outcome: record.OK}, plan.SetOf(node()))
		s.executor.Observe(&record.Event{Kind: record.Complete, At: s.now, Actor: plan.FirstClient, Data: answer})
	case "widen":
		s.plan.WidenIdleFaults = true
	case "overtime":
		s.show(s.executor.Overtime(s.now))
		fmt.Fprintln(&s.out, "still idle:", s.executor.StillIdle())
	case "down":
		s.executor.Observe(&record.Event{Kind: record.Down, At: s.now, Actor: node(), Fault: plan.FaultID(number(1))})
	case "confirm":
		s.executor.Confirm(plan.FaultID(number(0)))
	case "heal":
		s.show(s.executor.Heal(s.now))
	case "summary":
		for _, f := range s.executor.Outcomes(nil, s.now) {
			fmt.Fprintf(&s.out, "%v to %v: %s %v\n", f.Start, f.End, f.Summary, f.Evidence)
		}
	default:
		t.Fatalf("unknown command %s", d.Cmd)
	}
	for s.executor.Due() <= until {
		s.now = max(s.now, s.executor.Due())
		s.show(s.executor.Step(s.now))
	}
	s.now = until
	return s.out.String()
}

func (s *script) load(t *testing.T, text string) string {
	var file struct {
		Steps []plan.Fault `toml:"step"`
	}
	s.plan, s.now = flatPlan(4, 1), 0
	err := tomlfile.Decode([]byte("step = [\n"+text+"\n]"), &file)
	if err == nil {
		_, err = mustNew(t, toySystem).Schedule(s.plan, Mix{Steps: file.Steps})
	}
	if err != nil {
		return err.Error()
	}
	s.executor = mustNew(t, toySystem).Start(s.plan)
	if absent := s.executor.Absent(); absent.Len() > 0 {
		return fmt.Sprint("absent: ", s.plan.Names(absent))
	}
	return ""
}

func (s *script) show(actions []runtime.Action) {
	for _, action := range actions {
		fmt.Fprintf(&s.out, "%v ", s.now)
		switch a := action.(type) {
		case runtime.SetLinks:
			fmt.Fprint(&s.out, "links:")
			for _, rule := range a.Rules {
				fmt.Fprintf(&s.out, " %v>%v", s.plan.Names(rule.From), s.plan.Names(rule.To))
			}
		case runtime.Feed:
			fmt.Fprintf(&s.out, "%v %v %d %s", a.Input.Kind, a.Input.Actor, a.Input.Num, describeInput(a.Input))
		default:
			fmt.Fprintf(&s.out, "%s %+v", strings.TrimPrefix(fmt.Sprintf("%T", a), "runtime."), a)
		}
		s.out.WriteString("\n")
	}
}

func describeInput(in record.Event) string {
	if clock, err := record.DecodeClock(in.Data); in.Kind == record.SetClock && err == nil {
		return fmt.Sprintf("%+v", clock)
	}
	return fmt.Sprintf("%q", in.Data)
}

func TestInARingEachNodeReachesAMajorityOfItsOwn(t *testing.T) {
	for nodes := 4; nodes <= 21; nodes++ {
		p := flatPlan(nodes, 1)
		if _, err := mustNew(t, toySystem).Schedule(p, Mix{Steps: []plan.Fault{{Kind: nemesis.Ring}}}); err != nil {
			t.Fatal(err)
		}
		rules := mustNew(t, toySystem).Start(p).Step(0)[0].(runtime.SetLinks).Rules
		if len(rules) != nodes {
			t.Errorf("%d nodes have %d different views", nodes, len(rules))
		}
		for _, rule := range rules {
			if reached := nodes - rule.To.Len(); 2*reached <= nodes {
				t.Errorf("%v reaches only %d of %d nodes", p.Names(rule.From), reached, nodes)
			}
		}
	}
}

func TestLeavingAKindOutMovesNoOther(t *testing.T) {
	kills := func(kinds ...plan.FaultKind) (text string) {
		p := flatPlan(7, 5)
		if _, err := mustNew(t, toySystem).Schedule(p, Mix{Kinds: kinds}); err != nil {
			t.Fatal(err)
		}
		for _, f := range p.Faults {
			if f.Kind == nemesis.Kill {
				text += fmt.Sprintln(f)
			}
		}
		return text
	}
	if alone, among := kills(nemesis.Kill), kills(nemesis.Partition, nemesis.Kill, nemesis.Delay); alone == "" || alone != among {
		t.Errorf("alone: %s\namong others: %s", alone, among)
	}
}

func TestAKillLosesNoWriteWithoutADiskThatCan(t *testing.T) {
	p := flatPlan(3, 1)
	p.Faults = []plan.Fault{{Kind: nemesis.Kill, Target: plan.Names{"n1"}}}
	x := mustNew(t, System{Capabilities: plan.Processes}).Start(p)
	kill := x.Step(0)[0].(runtime.Kill)
	summary := x.Outcomes(nil, time.Second)[0].Summary
	if kill.KeepPercent != 100 || summary != "kill and restart n1, losing no write" {
		t.Errorf("%q keeps %d%% of unsynced writes", summary, kill.KeepPercent)
	}
}

func TestAnActionReachesAServerAsACall(t *testing.T) {
	var got string
	kind := freezeDisk
	kind.Call = func(_ context.Context, at server.Endpoint, command string) error {
		got = at.Name + ": " + command
		return nil
	}
	p := flatPlan(3, 1)
	p.Faults = []plan.Fault{{Kind: kind.Name, Target: plan.Names{"n2"}, Params: plan.Settings{"file": "wal"}}}
	actions := mustNew(t, System{Faults: []nemesis.Kind{kind}}).Start(p).Step(0)
	call := actions[len(actions)-1].(runtime.Call)
	err := call.Run(t.Context(), server.Endpoint{Name: p.Name(call.Input.Actor)})
	if err != nil || got != "n2: freeze wal" {
		t.Errorf("the call was %q, with the error %v", got, err)
	}
}

func TestFaultsThatCouldNeverRunAreRefused(t *testing.T) {
	attack := byzantine.General["lie"]
	changed := func(change func(*nemesis.Kind)) System {
		kind := freezeDisk
		change(&kind)
		return System{Capabilities: plan.Simulation, Faults: []nemesis.Kind{kind}}
	}
	call := func(context.Context, server.Endpoint, string) error { return nil }
	for want, system := range map[string]System{
		`"delay", and that name is taken`:       {Attacks: map[plan.FaultKind]byzantine.Attack{"delay": attack}},
		`"all", and that name is taken`:         {Attacks: map[plan.FaultKind]byzantine.Attack{"all": attack}},
		`"mute" is nil`:                         {Attacks: map[plan.FaultKind]byzantine.Attack{"mute": nil}},
		`"freeze-disk", and that name is taken`: {Faults: []nemesis.Kind{freezeDisk, freezeDisk}},
		`"silence", and that name is taken`:     changed(func(k *nemesis.Kind) { k.Name = "silence" }),
		"its Name must be":                      changed(func(k *nemesis.Kind) { k.Name = "a,b" }),
		"needs a Demand":                        changed(func(k *nemesis.Kind) { k.Demand = nil }),
		"belongs in Params":                     changed(func(k *nemesis.Kind) { k.Keys = []string{"file"} }),
		"cannot be replayed":                    changed(func(k *nemesis.Kind) { k.Call = call }),
	} {
		_, err := New(system)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, and should say %s", err, want)
		}
	}
}
