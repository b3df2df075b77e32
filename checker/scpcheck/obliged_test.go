package scpcheck

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/scp"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/internal/nodetest"
	"github.com/faultline/faultline/internal/nodetest/scptest"
)

var timerNumbers = map[string]uint64{
	"pace": statement.PaceTimer, "round": statement.NominationTimer, "ballot": statement.BallotTimer, "stall": statement.StallTimer,
}

// play runs a real n1 among seven nodes, of which n7 has no link to n2. It returns the trace, and where the last line begins in it.
//
//	n2,n3 tell BODY    n1 receives the statement on slot 1 from each
//	n2 foretells BODY  the same, on a slot beyond the window
//	n2 asks 1          for the statements on that slot
//	n7 floods 1        passes on n3's request for them
//	n2 routes BODY     by way of n1 to n7
//	n2 heads 9         a message shows that n2 is on that slot
//	n1 wakes ballot    the timer fires
//	n1 trusts SET
//	n1 restarts
func play(t *testing.T, lines ...string) (c *nodetest.Cluster, last int) {
	t.Helper()
	p := nodetest.Plan(7)
	for i := range p.Nodes {
		for j, peer := range p.Nodes[:i] {
			if i != 6 || j != 1 {
				p.Nodes[i].Peers = append(p.Nodes[i].Peers, peer.Name)
			}
		}
	}
	if err := scp.Complete(p); err != nil {
		t.Fatal(err)
	}
	maker, err := scp.Prepare(p)
	if err != nil {
		t.Fatal(err)
	}
	c = nodetest.NewCluster(p, maker)
	c.Start(0)
	for _, line := range lines {
		who, rest, _ := strings.Cut(line, " ")
		verb, text, _ := strings.Cut(rest, " ")
		number, _ := strconv.ParseUint(text, 10, 64)
		for id := range p.SetOf(strings.Split(who, ",")).All() {
			last = len(c.Trace)
			switch verb {
			case "tell":
				c.Receive(id, 0, scptest.Message(scptest.Statement(t, p, id, 1, text), c.Keys.Keyring(id)))
			case "foretells":
				c.Receive(id, 0, statement.Message{Head: 1, Statements: scptest.Statement(t, p, id, 100, text).Sign(c.Keys.Keyring(id))}.Encode())
			case "asks":
				all := plan.FirstN(7)
				c.Receive(id, 0, statement.Message{Request: &statement.Request{Slot: number, Count: 1, Wanted: all, Helpers: all, Lacking: all}}.Encode())
			case "floods":
				c.Receive(id, 0, statement.Message{Request: &statement.Request{Slot: number, Count: 1, Wanted: plan.SetOf(0), Trail: []plan.ID{2, id}}}.Encode())
			case "routes":
				signed := scptest.Statement(t, p, id, 1, text).Sign(c.Keys.Keyring(id))
				c.Receive(id, 0, statement.Message{Route: []plan.ID{0, 6}, Statements: signed}.Encode())
			case "heads":
				c.Receive(id, 0, statement.Message{Head: number}.Encode())
			case "wakes":
				c.Step(0, record.Event{Kind: record.Wake, Num: timerNumbers[text]})
			case "trusts":
				c.Step(0, record.Event{Kind: record.Configure, Data: []byte(text)})
			case "restarts":
				c.Crash(0, 0)
				c.Trace = append(c.Trace, record.Event{Kind: record.Down})
				last++
				c.Start(0)
			default:
				t.Fatalf("cannot read %q", line)
			}
		}
	}
	return c, last
}

func recordOf(t *testing.T, c *nodetest.Cluster, trace ...[]record.Event) *record.Record {
	t.Helper()
	rec := &record.Record{Plan: c.Plan, Header: record.Header{Crypto: c.Plan.Crypto}, Trace: slices.Concat(trace...)}
	if err := rec.Index(); err != nil {
		t.Fatal(err)
	}
	return rec
}

// tampering turns what a sound node did in its last step into what a faulty one might have done.
type tampering func(t *testing.T, c *nodetest.Cluster, events []record.Event) []record.Event

func without(drop func(record.Event) bool) tampering {
	return func(_ *testing.T, _ *nodetest.Cluster, events []record.Event) []record.Event {
		return slices.DeleteFunc(events, drop)
	}
}

var (
	idle   = without(func(e record.Event) bool { return e.Kind.IsOutput() || e.Kind == record.Synced })
	silent = without(func(e record.Event) bool { return e.Kind == record.Send })
)

func withoutTimer(name string) tampering {
	return without(func(e record.Event) bool { return e.Kind == record.SetTimer && e.Num == timerNumbers[name] })
}

func setting(name string, wait time.Duration) tampering {
	return func(t *testing.T, c *nodetest.Cluster, events []record.Event) []record.Event {
		var out node.Effects
		out.SetTimer(node.Timer(timerNumbers[name]), wait)
		return slices.Insert(withoutTimer(name)(t, c, events), 1, out.List...)
	}
}

// saying has the node write and send a statement in place of its own.
func saying(text string) tampering {
	return func(t *testing.T, c *nodetest.Cluster, events []record.Event) []record.Event {
		s := scptest.Statement(t, c.Plan, 0, 1, text)
		key := uint64(statement.BallotKey)
		if s.Kind == statement.Nominate {
			key = statement.NominationKey
		}
		events = slices.DeleteFunc(events, func(e record.Event) bool {
			return e.Kind == record.Write && e.Num == key || e.Kind == record.Synced || e.Kind == record.Send
		})
		return append(events, record.Event{Kind: record.Write, Num: key, Data: s.Sign(c.Keys.Keyring(0))})
	}
}

func TestObliged(t *testing.T) {
	// Only n2's statements are relayed, so these come from the others.
	const (
		blockers = "n3,n4,n5 tell "
		peers    = "n3,n4,n5,n6 tell "
		prepared = "PREPARE b=(1,t5) p=(1,t5)"
		voted    = prepared + " c=1 h=1"
		other    = "4 of (n1, n2, n3, n4, n5)"
	)
	started := []string{"n1 wakes pace", "n1 wakes pace"}
	balloting := append(slices.Clip(started), peers+"NOMINATE X=[t5] Y=[t5]")
	after := func(lines []string, more ...string) []string { return slices.Concat(lines, more) }
	everybodyLeads := after(started, slices.Repeat([]string{"n1 wakes round"}, 7)...)
	// With a leader's value to vote for, n1 does not propose t1, which is also the fallback.
	offered := []string{"n2,n3,n4 tell NOMINATE X=[t5]", "n5,n6,n7 tell NOMINATE X=[t6]"}
	lastLeader := slices.Concat(offered, started[:1], slices.Repeat([]string{"n1 wakes round"}, 6))
	const flood = "n3 tell NOMINATE X=[t5 t11 t12 t13 t14 t15 t16 t17 t18 t19 t20 t21 t22 t23 t24 t25]"
	// n3 leads but offers only t5, and n6, which has accepted t6, never leads.
	withheld := slices.Concat([]string{"n1 trusts " + other, "n3 tell NOMINATE X=[t5 t6] Y=[t5]", "n6 tell NOMINATE X=[t6] Y=[t6]"},
		started[:1], slices.Repeat([]string{"n1 wakes round"}, 5))
	unsynced := without(func(e record.Event) bool { return e.Kind == record.Synced })
	unwritten := without(func(e record.Event) bool { return e.Kind == record.Write })
	for _, c := range []struct {
		cause  string
		lines  []string
		tamper tampering
	}{
		{"missed accept nomination", after(started, blockers+"NOMINATE X=[t5] Y=[t5]"), idle},
		{"missed confirm nomination", balloting, idle},
		{"missed accept prepared", after(balloting, blockers+"PREPARE b=(1,t6) p=(1,t6)"), idle},
		{"missed accept prepared", after(balloting, peers+"PREPARE b=(1,t5)"), idle},
		{"missed accept prepared", after(balloting, "n3,n4 tell "+prepared, "n5 tell PREPARE b=(1,t7) p=(1,t7) p'=(1,t6)"), idle},
		{"missed confirm prepared", after(balloting, peers+prepared), idle},
		{"missed confirm prepared", []string{"n3,n4 tell PREPARE b=(3,t5) p=(3,t5) h=1", "n5,n6 tell PREPARE b=(2,t7) p=(2,t7) p'=(1,t6)"}, saying("PREPARE b=(2,t5) p=(1,t5)")},
		{"missed confirm prepared", []string{peers + prepared}, idle},
		{"missed vote to commit", after(balloting, peers+prepared), saying(prepared + " h=1")},
		{"missed accept commit", after(balloting, peers+prepared, peers+voted), idle},
		{"missed accept commit", []string{blockers + confirm}, idle},
		{"missed externalize", after(balloting, peers+confirm), idle},
		{"missed externalize", []string{peers + "EXTERNALIZE c=(1,t5) h=1 trusting 2 of (n2, n7)"}, idle},
		{"missed counter catch-up", after(balloting, blockers+"PREPARE b=(4,t6)"), idle},
		{"missed accept commit", []string{blockers + "CONFIRM b=(2,t5) p=2 c=1 h=2"}, saying("CONFIRM b=(2,t5) p=2 c=2 h=2")},
		{"h went back", after(balloting, peers+prepared, "n1 wakes ballot"), saying("PREPARE b=(2,t5) p=(1,t5)")},
		{"witness left out", []string{peers + confirm}, func(_ *testing.T, _ *nodetest.Cluster, events []record.Event) []record.Event {
			entry := &events[slices.IndexFunc(events, func(e record.Event) bool { return e.Kind == record.Write })]
			for own := range statement.Bundle(entry.Data).All() {
				entry.Data = own.Raw
				break
			}
			return events
		}},

		{"early ballot timer", after(balloting, blockers+"PREPARE b=(1,t6)"), setting("ballot", 250*time.Millisecond)},
		{"missed ballot timer", after(balloting, peers+"PREPARE b=(1,t6)"), idle},
		{"missed ballot timeout", after(balloting, peers+"PREPARE b=(1,t6)", "n1 wakes ballot"), idle},
		{"stale ballot timer", after(balloting, peers+"PREPARE b=(1,t6)", blockers+"PREPARE b=(4,t6)"), withoutTimer("ballot")},
		{"ballot timer restarted", after(balloting, peers+"PREPARE b=(1,t6)", "n7 tell PREPARE b=(1,t7)"), setting("ballot", 250*time.Millisecond)},
		{"short ballot timer", after(balloting, peers+"PREPARE b=(2,t6)"), setting("ballot", 250*time.Millisecond)},
		{"long round timer", started, setting("round", time.Hour)},
		{"long rebroadcast timer", after(started, "n1 wakes stall"), setting("stall", 2*time.Second)},
		{"long idle timer", started[:1], setting("pace", time.Second)},
		{"long slot timer", []string{peers + confirm}, setting("pace", time.Second)},
		{"missed slot start", started, idle},
		{"missed slot start", []string{"n1 wakes pace", "n3 tell NOMINATE X=[t5]"}, idle},
		{"missed round timer", after(started, "n1 wakes round"), idle},
		{"stale round timer", after(started, peers+confirm), withoutTimer("round")},
		{"missed rebroadcast timer", after(started, "n1 wakes stall"), withoutTimer("stall")},

		{"missed vote", after(everybodyLeads, "n3 tell NOMINATE X=[t5]", "n4 tell NOMINATE X=[t6 t7]", "n1 wakes round"), without(func(e record.Event) bool {
			return e.Kind == record.Write || e.Kind == record.Send || e.Kind == record.Synced
		})},
		{"missed vote", after(everybodyLeads, "n3 tell NOMINATE X=[t5]"), idle},
		{"vote for no leader's value", after(everybodyLeads, "n3 tell NOMINATE X=[t5]"), saying("NOMINATE X=[t1 t9]")},
		{"missed vote", withheld, without(func(e record.Event) bool {
			return e.Kind == record.Write || e.Kind == record.Send || e.Kind == record.Synced
		})},
		{"missed fallback", after(lastLeader, flood, "n1 wakes round"), saying("NOMINATE X=[t5 t6 t24 t25]")},
		{"vote for no leader's value", after(lastLeader, "n1 wakes round"), saying("NOMINATE X=[t1 t5 t6]")},
		{"vote for no leader's value", after(lastLeader[:len(lastLeader)-1], flood, "n1 wakes round"), saying("NOMINATE X=[t1 t5 t6]")},
		{"vote after a candidate", after(everybodyLeads, peers+"NOMINATE X=[t5] Y=[t5]", "n7 tell NOMINATE X=[t9]"), saying("NOMINATE X=[t1 t5 t9] Y=[t5]")},
		{"invalid value", balloting, saying("PREPARE b=(1,t99999)")},
		{"candidate left out", balloting, saying("PREPARE b=(1,t4)")},
		{"confirmed value dropped", after(balloting, peers+prepared, "n1 wakes ballot"), saying("PREPARE b=(2,t6) p=(1,t5)")},
		{"confirmed value dropped", after(balloting, peers+prepared, "n1 wakes ballot", peers+"PREPARE b=(2,t4) p=(2,t4) p'=(1,t5)", "n6 tell PREPARE b=(3,t4)", "n1 wakes ballot"),
			saying("PREPARE b=(3,t4) p=(2,t4) p'=(2,t5)")},

		{"quorum set not stored", []string{"n1 trusts " + other}, unwritten},
		{"quorum set not in force", after([]string{"n1 trusts " + other, "n1 restarts"}, balloting...), saying("PREPARE b=(1,t5)")},
		{"quorum set not in force", after(balloting, "n1 trusts "+other, "n1 restarts", blockers+prepared), saying(prepared + " trusting " + other)},

		{"sent before durable", balloting, unsynced},
		{"sent before durable", balloting, unwritten},
		{"missed statement", balloting, silent},
		{"missed request", after(started, "n1 wakes stall"), silent},
		{"missed answer", []string{peers + confirm, "n7 asks 1"}, silent},
		{"missed answer", []string{"n3 tell " + confirm, "n7 asks 1"}, silent},
		{"missed answer", []string{peers + confirm, "n7 floods 1"}, without(func(e record.Event) bool { return e.Kind == record.Send && e.Peer == 6 })},
		{"missed flooded request", []string{"n7 floods 1"}, silent},
		{"missed routed answer", []string{"n2 routes " + confirm}, silent},
		{"missed request", after(balloting, "n1 restarts"), silent},
		{"missed relay", []string{"n2 tell " + confirm}, silent},
		{"missed relay", []string{"n2 foretells " + confirm}, silent},
		{"missed catch-up request", []string{"n2 heads 9"}, silent},
	} {
		t.Run(c.cause, func(t *testing.T) {
			cluster, last := play(t, c.lines...)
			end := []record.Event{{Kind: record.Dump}}
			expect(t, obliged, recordOf(t, cluster, cluster.Trace, end), "")
			tampered := c.tamper(t, cluster, slices.Clone(cluster.Trace[last:]))
			expect(t, obliged, recordOf(t, cluster, cluster.Trace[:last], tampered, end), c.cause)
			// A crash may cut the record of a step short.
			expect(t, obliged, recordOf(t, cluster, cluster.Trace[:last+1], []record.Event{{Kind: record.Down}}), "")
		})
	}
}

// Each last line would oblige the node, had it kept all that came before.
func TestANodeOwesNothingForWhatItDidNotKeep(t *testing.T) {
	for name, lines := range map[string][]string{
		"lost in a crash": {"n3,n4 tell " + confirm, "n1 restarts", "n5 tell " + confirm},
		"replaced":        {"n3,n4 tell " + confirm, "n3 tell CONFIRM b=(2,t5) p=2 c=2 h=2", "n5 tell " + confirm},
		"older":           {"n3 tell CONFIRM b=(2,t5) p=2 c=2 h=2", "n3,n4,n5 tell " + confirm},
		"invalid":         {"n3,n4,n5 tell CONFIRM b=(1,t99999) p=1 c=1 h=1"},
		"insane set":      {"n3,n4,n5 tell " + confirm + " trusting 2 of (n2)"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster, _ := play(t, lines...)
			if slices.ContainsFunc(cluster.Trace, func(e record.Event) bool { return e.Kind == record.Write }) {
				t.Fatal("the node acted")
			}
			expect(t, obliged, recordOf(t, cluster, cluster.Trace, []record.Event{{Kind: record.Dump}}), "")
		})
	}
}

func TestALiarsStatementFromFarAheadNeedNotBeRelayed(t *testing.T) {
	cluster, last := play(t, "n2 foretells "+confirm)
	rec := recordOf(t, cluster, cluster.Trace[:last+1], []record.Event{{Kind: record.Dump}})
	expect(t, obliged, rec, "missed relay")
	rec.Guarantee.Byzantine = plan.SetOf(1)
	expect(t, obliged, rec, "")
}

func TestANodeIsNotJudgedPastAMissedDuty(t *testing.T) {
	cluster, last := play(t, "n2 foretells "+confirm)
	rec := recordOf(t, cluster, cluster.Trace[:last+1], []record.Event{{Kind: record.Dump}})
	others := obliged.Others(rec, expect(t, obliged, rec, "missed relay"))
	if len(others) != 1 || others[0].Verdict != finding.NotJudged {
		t.Errorf("got %+v", others)
	}
}
