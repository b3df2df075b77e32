package chain_test

import (
	"slices"
	"testing"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/chain"
	"github.com/faultline/faultline/internal/nodetest"
)

// cluster is four hosts whose library does what the test tells it to.
type cluster struct {
	*nodetest.Cluster
	hosts [4]*chain.Host
	next  func(h *chain.Host)
	heard []string
}

func newCluster() *cluster {
	c := new(cluster)
	c.Cluster = nodetest.NewCluster(nodetest.Plan(4), chain.Start(func(h *chain.Host) chain.Handlers {
		c.hosts[h.Self] = h
		h.CatchUp(time.Second)
		message := func(_ plan.ID, data []byte) {
			if string(data) == "next" {
				c.next(h)
			} else {
				c.heard = append(c.heard, string(data))
			}
		}
		return chain.Handlers{Message: message, Committed: func() { c.heard = append(c.heard, "committed") }}
	}).Node)
	for id := range plan.ID(4) {
		c.Start(id)
	}
	return c
}

func (c *cluster) onFirst(f func(h *chain.Host)) {
	c.next = f
	c.Receive(1, 0, []byte("next"))
}

func (c *cluster) run(d time.Duration) {
	c.Advance(d, plan.FirstN(4), func() { c.Settle(func(record.Event) bool { return true }) })
}

// commit gives n1 a block with the votes of those members, each under the name that as returns.
func (c *cluster) commit(voters int, as func(plan.ID) plan.ID) {
	c.onFirst(func(h *chain.Host) {
		ballot := h.NewBallot(nil, h.Height()+1, nil)
		votes := chain.Votes{}
		for id := range plan.ID(voters) {
			votes[as(id)] = chain.VoteAs(ballot, c.hosts[id].Keys)
		}
		h.Commit(ballot.Block, votes)
	})
}

func itself(id plan.ID) plan.ID { return id }

func TestANodeFetchesOnlyBlocksThatAQuorumSigned(t *testing.T) {
	for name, test := range map[string]struct {
		voters int
		as     func(plan.ID) plan.ID
		want   uint64
	}{
		"a quorum":    {3, itself, 3},
		"too few":     {2, itself, 1},
		"false names": {3, func(id plan.ID) plan.ID { return id + 1 }, 1},
	} {
		c := newCluster()
		c.commit(3, itself)
		c.commit(test.voters, test.as)
		c.commit(3, itself)
		c.run(time.Minute)
		if c.hosts[3].Height() != test.want || c.hosts[3].Last().Time != test.want {
			t.Errorf("%s: n4 has %d blocks, the last being %+v", name, c.hosts[3].Height(), c.hosts[3].Last())
		}
	}
}

func TestAPromiseOutlivesARestartButNotABlock(t *testing.T) {
	c := newCluster()
	promisedAfterRestart := func() (promised string) {
		c.Crash(0, 0)
		c.Start(0)
		c.onFirst(func(h *chain.Host) { promised = string(h.Promised()) })
		return promised
	}
	before := promisedAfterRestart()
	c.onFirst(func(h *chain.Host) { h.Promise([]byte("vote")) })
	during := promisedAfterRestart()
	c.commit(3, itself)
	after := promisedAfterRestart()
	if before != "" || during != "vote" || after != "" || c.hosts[0].Last().Time != 1 {
		t.Errorf("got %q, %q and %q, and the block %+v", before, during, after, c.hosts[0].Last())
	}
}

func TestTheLibraryIsNotCalledFromWithinItself(t *testing.T) {
	c := newCluster()
	c.onFirst(func(h *chain.Host) {
		h.Send(h.Self, []byte("own message"))
		h.Commit(chain.Block{}, nil)
		c.heard = append(c.heard, "returned")
	})
	if !slices.Equal(c.heard, []string{"returned", "own message", "committed"}) {
		t.Errorf("got %q", c.heard)
	}
}

func TestAnExtendedTimerFiresOnceAndLater(t *testing.T) {
	c := newCluster()
	var fired []time.Duration
	var timer *chain.Timer
	c.onFirst(func(h *chain.Host) {
		began := h.Now()
		timer = h.NewTimer(func() { fired = append(fired, h.Now().Sub(began)) })
		timer.Set(2 * time.Second)
	})
	c.run(time.Second)
	c.onFirst(func(*chain.Host) { timer.Extend(3 * time.Second) })
	c.run(time.Minute)
	if !slices.Equal(fired, []time.Duration{5 * time.Second}) {
		t.Errorf("it fired after %v", fired)
	}
}
