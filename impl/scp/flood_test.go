package scp

import (
	"bytes"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/internal/nodetest"
)

const liar plan.ID = 3

// siege is a lone node, n1, to which the test sends what it likes under its peers' own keys.
type siege struct {
	*nodetest.Cluster
	t *testing.T
	// trusting is the encoded quorum set that the statements claim.
	trusting []byte
}

func besiege(t *testing.T, cluster *nodetest.Cluster) *siege {
	return &siege{Cluster: cluster, t: t, trusting: statement.NumberQuorumSet(cluster.Plan, cluster.Plan.Quorum).Append(nil)}
}

func (s *siege) signed(sender plan.ID, slot uint64, body statement.Body) statement.Bundle {
	return statement.Envelope{Sender: sender, Slot: slot, Quorum: s.trusting, Body: body.Append(nil)}.Sign(s.Keys.Keyring(sender))
}

// send delivers a message, and returns what the node sent in that step.
func (s *siege) send(from plan.ID, m statement.Message) []record.Event {
	s.Trace = nil
	s.Queue = nil
	s.Receive(from, 0, m.Encode())
	mustNotHavePanicked(s.t, s.Cluster)
	return s.Queue
}

func (s *siege) say(sender plan.ID, slot uint64, body statement.Body) []record.Event {
	return s.send(sender, statement.Message{Head: 1, Statements: s.signed(sender, slot, body)})
}

// decide has the peers close a slot with an empty value.
func (s *siege) decide(slot uint64) {
	for _, peer := range []plan.ID{1, 2} {
		s.say(peer, slot, statement.Body{Kind: statement.Externalize, B: ballot{N: 1, Value: statement.NewValue(slot, nil)}, NH: 1})
	}
	if !slices.ContainsFunc(s.Trace, func(e record.Event) bool { return e.Kind == record.Decide && e.Num == slot }) {
		s.t.Fatalf("the node did not decide slot %d", slot)
	}
}

// held kills the node and returns the bytes that this frees, which leaves its disk out.
func (s *siege) held() int {
	live := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	s.Trace = nil
	s.Queue = nil
	before := live()
	s.Crash(0, 0)
	defer runtime.KeepAlive(s)
	return before - live()
}

func nominating(values ...value) statement.Body {
	return statement.Body{Kind: statement.Nominate, Votes: values}
}

func junk(size int) value { return value(strings.Repeat("x", size)) }

func TestAFloodLeavesLittleInMemory(t *testing.T) {
	const many, little = 5000, 256 << 10
	x := statement.NewValue(1, nil)
	for name, flood := range map[string]func(*siege){
		"far slots": func(s *siege) {
			for i := range uint64(many) {
				s.say(liar, i, nominating(x))
				s.say(liar, math.MaxUint64-i, nominating(x))
			}
		},
		"counters and ballot values": func(s *siege) {
			for i := range counter(many) {
				s.say(liar, 1, statement.Body{Kind: statement.Prepare, B: ballot{N: infinity - many + 1 + i, Value: statement.NewValue(1+uint64(i), nil)}})
			}
		},
		"nominees": func(s *siege) {
			var votes []value
			for len(votes) < 4*many {
				for range 100 {
					votes = append(votes, statement.NewValue(uint64(1+len(votes)), nil))
				}
				s.say(liar, 1, statement.Body{Kind: statement.Nominate, Votes: votes, Accepted: votes})
			}
		},
		"quorum sets": func(s *siege) {
			for i := range counter(many) {
				set := statement.QuorumSet{Threshold: 1 + int(i%3), Nodes: []plan.ID{0, 1, plan.ID(i % plan.MaxNodes)}}
				for range i % 20 {
					set = statement.QuorumSet{Threshold: 1, Inner: []statement.QuorumSet{set}}
				}
				s.trusting = set.Append(nil)
				s.say(liar, 1, statement.Body{Kind: statement.Prepare, B: ballot{N: 1 + i, Value: x}})
			}
			s.trusting = besiege(s.t, s.Cluster).trusting
		},
		"requests": func(s *siege) {
			all := plan.FirstN(plan.MaxNodes)
			for i := range many {
				r := &statement.Request{Slot: uint64(i), Count: math.MaxUint64, Wanted: all, Helpers: all, Lacking: all, Unheard: all}
				s.send(liar, statement.Message{Request: r})
				r.Trail = []plan.ID{plan.ID(i % plan.MaxNodes), liar}
				s.send(liar, statement.Message{Request: r})
			}
		},
		"small statements in large messages": func(s *siege) {
			for slot := range uint64(Window) {
				s.send(liar, statement.Message{Statements: append(s.signed(liar, 1+slot, nominating(x)), make([]byte, little)...)})
			}
		},
		"large statements on slots that then close": func(s *siege) {
			for slot := uint64(1); slot <= Window; slot++ {
				s.say(liar, slot, nominating(x))
			}
			for slot := uint64(1); slot <= Window; slot++ {
				s.say(liar, slot, nominating(x, junk(little)))
				s.say(liar, slot, nominating(x, junk(little), "y"))
				s.say(liar, slot+Window-1, nominating(x))
				s.decide(slot)
			}
			s.decide(Window + 1)
		},
		"a long life": func(s *siege) {
			for slot := range uint64(many) {
				s.decide(1 + slot)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := besiege(t, loneNode(t))
			flood(s)
			held := s.held()
			if held > little {
				t.Errorf("the node holds %d bytes", held)
			}
		})
	}
}

func TestALiarFillsNoMoreThanItsShareOfTheWindow(t *testing.T) {
	s := besiege(t, loneNode(t))
	for slot := uint64(2); slot < 2*Window; slot++ {
		for _, size := range []int{largestEarlyStatement - 100, largestEarlyStatement} {
			s.say(liar, slot, statement.Body{Kind: statement.Prepare, B: ballot{N: counter(size), Value: junk(size)}})
		}
	}
	// A statement is held both signed and decoded.
	held := s.held()
	share := 2 * Window * largestEarlyStatement
	if held < share/2 || held > share {
		t.Errorf("the node holds %d bytes, want nearly %d", held, share)
	}
	s.Start(0)
	s.decide(1)
}

func TestALiarCannotMakeANodeRepeatAHugeStatement(t *testing.T) {
	for size, repeated := range map[int]bool{1000: true, largestStatement: false} {
		s := besiege(t, loneNode(t))
		s.say(liar, 1, nominating(junk(size)))
		request := &statement.Request{Slot: 1, Count: 1, Helpers: plan.SetOf(0), Lacking: plan.FirstN(4)}
		sent := 0
		for _, e := range s.send(1, statement.Message{Head: 1, Request: request}) {
			sent += len(e.Data)
		}
		if sent > size != repeated {
			t.Errorf("after a statement of %d bytes the node sent %d", size, sent)
		}
	}
}

// besiegeWithClients returns a node that takes large values, and the largest batch that is valid.
func besiegeWithClients(t *testing.T) (*siege, command.Batch) {
	p := nodetest.Plan(4)
	for id := plan.ID(len(p.Clients)); id < plan.MaxClients; id++ {
		p.Clients = append(p.Clients, plan.Client{Name: (plan.FirstClient + id).String()})
	}
	s := besiege(t, loneNodeOf(t, p))
	one := command.Sign(s.Keys.Keyring(plan.FirstClient), command.ID{Client: plan.FirstClient, Seq: 1}, plan.Op{}).Raw
	return s, bytes.Repeat(one, mostCommandsPerClient*plan.MaxClients)
}

// nominationIn returns the last nomination that the node wrote in the trace, or else the former one.
func (s *siege) nominationIn(former statement.Body) statement.Body {
	for _, e := range slices.Backward(s.Trace) {
		if e.Kind == record.Write && e.Num == statement.NominationKey {
			_, own := readOwn(e.Data)
			return own
		}
	}
	return former
}

// A lying leader uses up the node's votes. It has had the same success with the other honest
// nodes, with other values, so up to twice as many more come to be accepted.
func TestANodeHasRoomToAcceptAllThatALiarCanGetVotesFor(t *testing.T) {
	for _, large := range []bool{false, true} {
		s, batch := besiegeWithClients(t)
		if !large {
			batch = nil
		}
		var offered []value
		var own statement.Body
		for votes := -1; len(own.Votes) > votes; {
			votes = len(own.Votes)
			s.Advance(10*time.Second, plan.SetOf(0), func() {})
			own = s.nominationIn(own)
			for range mostAdoptionsPerRound {
				offered = append(offered, statement.NewValue(uint64(20_000+len(offered)), batch))
				s.say(liar, 1, nominating(offered...))
				own = s.nominationIn(own)
			}
		}
		accepted := slices.Clone(own.Votes)
		for i, x := range own.Votes {
			for _, millis := range []int{30_000, 40_000} {
				accepted = with(accepted, statement.NewValue(uint64(millis+i), x.Batch()))
			}
		}
		for _, peer := range []plan.ID{1, 2} {
			s.say(peer, 1, statement.Body{Accepted: accepted})
		}
		own = s.nominationIn(own)
		if len(accepted) < 3*mostAdoptionsPerRound/2 || !slices.Equal(own.Accepted, accepted) {
			t.Errorf("the node accepted %d of %d values with %d bytes of commands", len(own.Accepted), len(accepted), len(batch))
		}
	}
}

// Two liars block the node, so it accepts each valid value that both claim to have accepted.
func TestLiarsCannotSwellANodesOwnNomination(t *testing.T) {
	s, batch := besiegeWithClients(t)
	swollen := statement.Body{Kind: statement.Nominate}
	for i := range largestStatement * 3 / 4 / len(batch) {
		swollen.Accepted = append(swollen.Accepted, statement.NewValue(uint64(1+i), batch))
	}
	s.say(2, 1, swollen)
	largest := 0
	for _, e := range s.say(liar, 1, swollen) {
		m, _ := statement.Decode(e.Data)
		for own := range m.Statements.All() {
			largest = max(largest, len(own.Raw))
		}
	}
	if largest < largestStatement/2 || largest > largestStatement {
		t.Errorf("the node's largest statement has %d bytes, and its peers take %d", largest, largestStatement)
	}
}

func TestALyingLeaderGainsFewVotesARound(t *testing.T) {
	s := besiege(t, loneNode(t))
	s.Advance(10*time.Second, plan.SetOf(0), func() {}) // By now every node leads.
	var offered []value
	adopted := 0
	for i := range uint64(100) {
		offered = append(offered, statement.NewValue(1+i, nil))
		if len(s.say(liar, 1, nominating(offered...))) > 0 {
			adopted++
		}
	}
	if adopted != mostAdoptionsPerRound {
		t.Errorf("the node adopted %d values, want %d", adopted, mostAdoptionsPerRound)
	}
}

func TestANodeWithoutVotesLeftStillVotesForTheFallback(t *testing.T) {
	p := nodetest.Plan(4)
	p.Settings = plan.Settings{"votes": "16"}
	s := besiege(t, loneNodeOf(t, p))
	var offered []value
	for i := range uint64(20) {
		offered = append(offered, statement.NewValue(2000+i, nil))
	}
	// Each statement gains the liar a vote, until none is left.
	for i := range offered[:15] {
		s.Advance(10*time.Second, plan.SetOf(0), func() {})
		s.say(liar, 1, nominating(offered[:i+1]...))
	}
	s.say(liar, 1, nominating(offered...))
	s.Advance(time.Minute, plan.SetOf(0), func() {})
	own := s.nominationIn(statement.Body{})
	fallback := statement.NewValue(1, nil)
	if len(own.Votes) != 17 || !has(own.Votes, fallback) {
		t.Errorf("the node votes for %v, want 16 values and %v", own.Votes, fallback)
	}
}

func TestAMessageCannotBeRoutedInCircles(t *testing.T) {
	s := besiege(t, loneNode(t))
	for laps, want := range map[int]int{2: 1, 100: 0} {
		sent := s.send(liar, statement.Message{Route: slices.Repeat([]plan.ID{0, 1}, laps)})
		if len(sent) != want {
			t.Errorf("a route of %d laps made the node send %d messages, want %d", laps, len(sent), want)
		}
	}
}

func TestALongListCostsNoMoreThanItsBytes(t *testing.T) {
	const entries = 1000
	s := besiege(t, loneNode(t))
	nominees := s.signed(liar, 1, nominating(make([]value, entries*entries)...))
	wide := statement.QuorumSet{Inner: make([]statement.QuorumSet, entries)}
	s.trusting = statement.QuorumSet{Inner: slices.Repeat([]statement.QuorumSet{wide}, entries)}.Append(nil)
	for name, signed := range map[string]statement.Bundle{"nominees": nominees, "inner sets": s.signed(liar, 1, nominating("x"))} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		s.send(liar, statement.Message{Statements: signed})
		runtime.ReadMemStats(&after)
		spent := int(after.TotalAlloc - before.TotalAlloc)
		if spent > 2*len(signed) {
			t.Errorf("%d bytes of %s took %d bytes of memory", len(signed), name, spent)
		}
	}
}
