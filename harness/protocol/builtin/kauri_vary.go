package builtin

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri"
	"github.com/faultline/faultline/impl/kauri/message"
)

// kauriDraw fills in the settings that a plan leaves open.
type kauriDraw struct {
	*rand.Rand
	plan *plan.Plan
}

// varyKauri scales the timers to the machine, so that a run of a few seconds has
// a hundred or so blocks, some of them in flight together, and room for many views.
func varyKauri(p *plan.Plan, chance *rand.Rand) {
	if p.Settings == nil {
		p.Settings = plan.Settings{}
	}
	d := kauriDraw{Rand: chance, plan: p}
	members := p.Members()
	// A fanout that was given for the whole swarm is a star in its smaller clusters.
	given, err := strconv.Atoi(string(p.Settings["fanout"]))
	if err == nil && given >= members {
		p.Settings["fanout"] = plan.Setting(strconv.Itoa(max(1, members-1)))
	}
	d.number("fanout", max(1, min(members-1, d.oneOf(2, 2, 2, 3, 3, members))))
	d.number("stretch", d.oneOf(1, 2, 2, 3, 4, 6))
	d.number("block_bytes", d.oneOf(128, 256, 128<<10, 128<<10))
	shape, err := kauri.Configure(p)
	if err != nil {
		return // Complete reports it.
	}
	times := func(unit time.Duration, factors ...int) time.Duration {
		return unit * time.Duration(d.oneOf(factors...))
	}
	hop := p.Hop()
	levels := time.Duration(shape.Levels())
	// Larger clusters get fewer blocks, which keeps the cost of a seed level.
	interval := d.duration("block_interval", max(times(hop, 1, 2, 3), times(time.Millisecond, 2, 3, 5)*time.Duration(members)))
	idle := d.duration("idle_interval", times(interval, 1, 2, 4))
	wait := d.duration("child_wait", times(hop, 1, 2, 3))
	timeout := d.duration("view_timeout", idle+levels*wait+times((levels+1)*hop, 1, 2, 4))
	// The cap must outlast a round in containers too, where the machine's figures do not hold.
	d.duration("max_timeout", max(4*timeout, 500*time.Millisecond))
	if d.IntN(2) == 0 {
		d.schedule(max(interval, levels*hop))
	}
	d.smallLimits(shape.Stretch)
	if d.IntN(4) > 0 {
		d.text(message.ProposalsKey, message.PlainProposals)
	}
}

// smallLimits lets a short run fill the buffers and ranges that a long one would.
func (d kauriDraw) smallLimits(stretch int) {
	if d.IntN(3) == 0 {
		d.number("window", stretch+d.IntN(2))
	}
	switch d.IntN(6) {
	case 0, 1:
		d.number("fetch_blocks", d.oneOf(1, 2, 4, 8))
	case 2:
		d.number("fetch_bytes", d.oneOf(200, 1000))
	}
}

// schedule hands the lead round for up to the whole run, so that faulty nodes get it too.
func (d kauriDraw) schedule(perBlock time.Duration) {
	const mostViews, blocksPerChange = 40, 2
	blocks := d.oneOf(0, 1, 1, 2, 3, 5, 8, 13)
	views := min(mostViews, int(d.plan.Duration.Std()/perBlock)/(blocks+blocksPerChange))
	leaders := make([]string, 1+views/2+d.IntN(1+views/2))
	if blocks == 0 {
		leaders = leaders[:min(len(leaders), d.plan.Members())]
	}
	for i := range leaders {
		leaders[i] = d.plan.Name(plan.ID(d.IntN(d.plan.Members())))
	}
	d.text("leaders", strings.Join(leaders, " "))
	d.number("blocks_per_view", blocks)
}

func (d kauriDraw) oneOf(values ...int) int { return values[d.IntN(len(values))] }

func (d kauriDraw) text(key, drawn string) {
	if d.plan.Settings[key] == "" {
		d.plan.Settings[key] = plan.Setting(drawn)
	}
}

func (d kauriDraw) number(key string, drawn int) { d.text(key, strconv.Itoa(drawn)) }

// duration returns the value that holds, which is the plan's own if it has one.
func (d kauriDraw) duration(key string, drawn time.Duration) time.Duration {
	d.text(key, drawn.String())
	return d.plan.Settings.Reader().Duration(key, drawn, 1, plan.MaxDuration.Std())
}
