package scpattack

import (
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/scp"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/internal/nodetest"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// forgeries runs n1 under an attack among some running nodes of four, and describes what it forged.
func forgeries(t *testing.T, kind plan.FaultKind, running plan.Set) (versions []string) {
	t.Helper()
	p := nodetest.Plan(4)
	p.Duration = plan.Duration(8 * time.Second)
	p.Settings["idle_interval"] = "150ms"
	p.Faults = []plan.Fault{{Kind: kind, Target: plan.Names{"n1"}}}
	honest, err := scp.Prepare(p)
	if err != nil {
		t.Fatal(err)
	}
	cluster := nodetest.NewCluster(p, func(env node.Env) node.Node { return byzantine.Wrap(env, honest, All()) })
	for id := range running.All() {
		cluster.Start(id)
	}
	cluster.Step(0, record.Event{Kind: record.Activate, Fault: 1, Num: 1})
	cluster.Advance(p.Duration.Std(), running, func() { cluster.Settle(func(record.Event) bool { return true }) })
	for _, e := range cluster.Trace {
		if e.Kind == record.Panic {
			t.Fatalf("%v panicked: %s", e.Actor, e.Data)
		}
		if e.Kind != record.Send || e.Fault == 0 {
			continue
		}
		m, _ := statement.Decode(e.Data)
		for s := range m.Statements.All() {
			if s.Sender == 0 && !cluster.Keys.Verify(0, statement.Tag, s.Signed, s.Signature) {
				t.Fatalf("a lie is not signed: %s", statement.Describe(p, e.Data))
			}
		}
		versions = append(versions, statement.Describe(p, e.Data))
	}
	return versions
}

func TestEachAttackTellsItsLies(t *testing.T) {
	for kind, lies := range map[plan.FaultKind][]string{
		byzantine.Equivocate: {`NOMINATE X=\[t\d*[1-9]\]`, `CONFIRM b=\(1,t\d*[1-9]\)`},
		"false-accept":       {`Y=\[t\d+ t\d+\]`, `PREPARE b=\(2,.* p'=.* c=2`, `CONFIRM b=\(2,`, `EXTERNALIZE c=\(2,`, `^n3 slot`},
		"split-trust":        {`trusting 1 of \(n1\)`, `trusting 4 of \(n1, n2, n3, n4\)`},
		"counter-jump":       {`b=\(inf,`, `b=\(1001,`, `slot \d{12}`},
		"flood-nominees":     {`NOMINATE X=\[t\d+ t\d+ t\d+\] Y=\[\]`},
		Steer:                {`NOMINATE X=\[t\d+ t\d+ t\d+\] Y=\[t\d+\]`, `PREPARE b=.* c=1`, `CONFIRM`, `EXTERNALIZE`, `trusting 1 of \(n1\)`},
		"mutate":             {`b=\(2,`, `=inf`, `^n[2-4] slot`, `trusting`, `slot \d{12}`, `^route`},
	} {
		t.Run(string(kind), func(t *testing.T) {
			versions := forgeries(t, kind, plan.FirstN(4))
			for _, lie := range lies {
				if !slices.ContainsFunc(versions, regexp.MustCompile(lie).MatchString) {
					t.Errorf("none of %d forgeries matches %s", len(versions), lie)
				}
			}
			if len(forgeries(t, kind, plan.SetOf(0))) == 0 {
				t.Error("it forges nothing while it hears nobody")
			}
		})
	}
}
