package kauri

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
)

const (
	// MaxStretch is the greatest stretch that a plan can set.
	MaxStretch = 1000
	// ShortestWait is the shortest timer that a plan can set.
	ShortestWait = 100 * time.Microsecond
	// minBlockBytes leaves room for the largest command.
	minBlockBytes, maxBlockBytes = 128, 1 << 20
	longestWait                  = 24 * time.Hour
)

// Config is what all replicas of a plan share. It never changes.
type Config struct {
	Cluster message.Cluster
	// Members, Faults and Quorum are N, f and N-f.
	Members, Faults, Quorum int

	// Fanout is the most children that a node has.
	Fanout int
	// Stretch is the most blocks that may lie above the newest certified one.
	Stretch int
	// BlockBytes limits a block's payload.
	BlockBytes int
	// Window bounds each buffer that holds something for every block in flight.
	Window int
	// FetchBlocks and FetchBytes each end an answer to a fetch.
	FetchBlocks, FetchBytes int
	// Leaders lead the first views.
	Leaders []plan.ID
	// BlocksPerView ends each of those views once so many of its blocks are certified;
	// 0 never does. Later views have no limit, since progress rests on one long view.
	BlocksPerView int

	// BlockInterval is the least time between two proposals, and IdleInterval
	// the time between those of a leader with nothing to do.
	BlockInterval, IdleInterval time.Duration
	// ChildWait is how long a node waits for votes, for each level below it.
	ChildWait time.Duration
	// ViewTimeout is the view timer's base, and MaxTimeout its cap.
	ViewTimeout, MaxTimeout time.Duration

	tree, star *layout
	// listsSignatures says that a certificate grows with each signer.
	listsSignatures bool
}

// Configure reads a plan's settings, and refuses a plan that Kauri cannot run.
func Configure(p *plan.Plan) (*Config, error) {
	if err := checkMembers(p); err != nil {
		return nil, err
	}
	n := p.Members()
	c := &Config{Cluster: message.ClusterOf(p), Members: n, Faults: (n - 1) / 3}
	c.Quorum = n - c.Faults
	settings := p.Settings.Reader()
	c.BlockBytes = settings.Int("block_bytes", 128<<10, minBlockBytes, maxBlockBytes)
	c.BlockInterval = settings.Duration("block_interval", 50*time.Millisecond, ShortestWait, longestWait)
	c.readShape(settings, p.Machine)
	c.Window = settings.Int("window", 2*c.Stretch+4, c.Stretch, 4*MaxStretch)
	c.FetchBlocks = settings.Int("fetch_blocks", message.MaxRange, 1, message.MaxRange)
	c.FetchBytes = settings.Int("fetch_bytes", maxFetchBytes, 1, maxFetchBytes)
	c.BlocksPerView = settings.Int("blocks_per_view", 0, 0, 1<<30)
	for _, name := range strings.Fields(strings.ReplaceAll(settings.Text("leaders", ""), ",", " ")) {
		id, found := p.Find(name)
		if !found {
			settings.Reject("leaders", fmt.Sprintf("a list of nodes, and there is no node %q", name))
			break
		}
		c.Leaders = append(c.Leaders, p.Identity(id))
	}
	if c.BlocksPerView > 0 && len(c.Leaders) == 0 {
		settings.Reject("blocks_per_view", `0 unless "leaders" names the leaders of the views that it limits`)
	}
	unit := settings.Text(roundKey, roundByBlock)
	if unit != roundByBlock && unit != RoundByView {
		settings.Reject(roundKey, roundByBlock+" or "+RoundByView)
	}
	switch settings.Text(message.ProposalsKey, message.ShareProposals) {
	case message.ShareProposals, message.PlainProposals, message.VoteProposals:
	default:
		settings.Reject(message.ProposalsKey, message.ShareProposals+", "+message.PlainProposals+" or "+message.VoteProposals)
	}
	c.readTimers(settings, p.Hop())
	return c, settings.Finish()
}

// readTimers derives each default from those before it, so that a plan can change one alone.
func (c *Config) readTimers(settings *plan.SettingsReader, hop time.Duration) {
	levels := time.Duration(c.Levels())
	c.IdleInterval = settings.Duration("idle_interval",
		max(150*time.Millisecond, c.BlockInterval), c.BlockInterval, longestWait)
	c.ChildWait = settings.Duration("child_wait", max(50*time.Millisecond, 3*hop), ShortestWait, longestWait)
	round := c.IdleInterval + levels*c.ChildWait
	c.ViewTimeout = settings.Duration("view_timeout", round+3*c.ChildWait, round, longestWait)
	c.MaxTimeout = settings.Duration("max_timeout", 6*c.ViewTimeout, c.ViewTimeout, longestWait)
}

// Levels is the height of the tree that the fanout gives.
func (c *Config) Levels() int { return c.tree.places[0].height }

func checkMembers(p *plan.Plan) error {
	n := p.Members()
	if n == 0 {
		return fmt.Errorf("kauri needs at least one node")
	}
	want := plan.ByzantineQuorum(p.Names(plan.FirstN(n)))
	plain := func(q plan.QuorumSet) bool {
		return q.Threshold == want.Threshold && len(q.Inner) == 0 && len(q.Nodes) == n &&
			p.SetOf(q.Nodes).Equal(plan.FirstN(n))
	}
	if !plain(p.Quorum) {
		return fmt.Errorf("kauri needs the quorum set of any %d of all %d nodes, not %.120q", want.Threshold, n, p.Quorum)
	}
	for _, member := range p.Nodes {
		switch {
		case member.Quorum != nil && !plain(*member.Quorum):
			return fmt.Errorf("kauri needs the quorum set of any %d of all %d nodes, but node %s has %.120q",
				want.Threshold, n, member.Name, member.Quorum)
		case len(member.Settings) > 0:
			return fmt.Errorf("node %s has settings of its own, but kauri's hold for the whole cluster", member.Name)
		case len(member.Peers) > 0:
			return fmt.Errorf("node %s lists peers, but kauri needs a link between every two nodes", member.Name)
		}
	}
	return nil
}

// Complete writes the default of each setting that the plan leaves open into it.
func Complete(p *plan.Plan) error {
	c, err := Configure(p)
	if err != nil {
		return err
	}
	number := func(v int) plan.Setting { return plan.Setting(strconv.Itoa(v)) }
	duration := func(d time.Duration) plan.Setting { return plan.Setting(d.String()) }
	settings := plan.Settings{
		"block_bytes": number(c.BlockBytes), "blocks_per_view": number(c.BlocksPerView),
		"block_interval": duration(c.BlockInterval), "idle_interval": duration(c.IdleInterval),
		"child_wait": duration(c.ChildWait), "view_timeout": duration(c.ViewTimeout), "max_timeout": duration(c.MaxTimeout),
	}
	maps.Copy(settings, p.Settings)
	// These also replace "auto", so that the plan outlives a change of the model.
	settings["fanout"] = number(c.Fanout)
	settings["stretch"] = number(c.Stretch)
	p.Settings = settings
	return nil
}
