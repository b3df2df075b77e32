package scp

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/quorum"
)

const (
	unsafeQuorumKey = "unsafe_quorum"
	tellEveryoneKey = "tell_everyone"
	longestTimer    = time.Hour
)

// Timing holds a node's timers.
type Timing struct {
	// SlotInterval is the least time from one decision to the next nomination,
	// and IdleInterval the time after which an empty slot is closed.
	SlotInterval, IdleInterval time.Duration
	// Round or ballot n times out after Timeout + (n-1) × TimeoutStep, at most TimeoutCap.
	Timeout, TimeoutStep, TimeoutCap time.Duration
	// Rebroadcast is how soon a node whose slot is stuck first repeats itself.
	Rebroadcast time.Duration
}

func (t *Timing) timeout(n uint32) time.Duration {
	steps := min(time.Duration(n-1), t.TimeoutCap/t.TimeoutStep)
	return min(t.Timeout+steps*t.TimeoutStep, t.TimeoutCap)
}

type timerSetting struct {
	key      string
	value    *time.Duration
	fallback time.Duration
}

// settings lists the timers with their defaults. Those that wait for peers
// stretch with the plan's machines, so that a round lasts ten hops or more, and the
// cap leaves a larger cluster room to wait out its own load.
func (t *Timing) settings(p *plan.Plan) []timerSetting {
	const ms = time.Millisecond
	hop := p.Hop()
	stretch := 1 + hop/(25*ms)
	capInTimeouts := time.Duration(min(max(p.Members(), 6), 20))
	return []timerSetting{
		{"slot_interval", &t.SlotInterval, 150 * ms},
		{"idle_interval", &t.IdleInterval, 1000 * ms},
		{"timeout", &t.Timeout, stretch * 250 * ms},
		{"timeout_step", &t.TimeoutStep, stretch * 100 * ms},
		{"timeout_cap", &t.TimeoutCap, min(stretch*capInTimeouts*250*ms, longestTimer)},
		{"rebroadcast", &t.Rebroadcast, stretch * 400 * ms},
	}
}

// quality is a validator's rank in the variant of leader election that weighs organisations.
type quality uint8

const (
	unrated quality = iota
	low
	medium
	high
	critical
)

var qualityNames = []string{unrated: "", low: "low", medium: "medium", high: "high", critical: "critical"}

type settings struct {
	Timing
	limits
	quality      quality
	unsafeQuorum bool
	// tellEveryone sends the node's statements to neighbours that do not trust it too.
	tellEveryone bool
}

// memberSettings reads each member's own settings over the plan's.
func memberSettings(p *plan.Plan) ([]settings, error) {
	common, err := readSettings(p, p.Settings)
	if err != nil {
		return nil, err
	}
	all := slices.Repeat([]settings{common}, p.Members())
	for id := range all {
		own := p.Nodes[id].Settings
		if own[commandsKey] != "" {
			return nil, fmt.Errorf("node %s: all nodes must agree on %s, so give it under [settings]", p.Nodes[id].Name, commandsKey)
		}
		if len(own) > 0 {
			all[id], err = readSettings(p, withDefaults(own, p.Settings))
			if err != nil {
				return nil, fmt.Errorf("node %s: %w", p.Nodes[id].Name, err)
			}
		}
	}
	return all, nil
}

func readSettings(p *plan.Plan, given plan.Settings) (settings, error) {
	r := given.Reader()
	s := settings{limits: readLimits(r)}
	for _, timer := range s.settings(p) {
		*timer.value = r.Duration(timer.key, timer.fallback, time.Millisecond, longestTimer)
	}
	if given["timeout_cap"] == "" {
		s.TimeoutCap = max(s.TimeoutCap, s.Timeout)
	}
	if s.TimeoutCap < s.Timeout {
		r.Reject("timeout_cap", fmt.Sprintf("at least the timeout, %v", s.Timeout))
	}
	rank := slices.Index(qualityNames, strings.ToLower(r.Text("quality", "")))
	if rank >= 0 {
		s.quality = quality(rank)
	} else {
		r.Reject("quality", "critical, high, medium or low")
	}
	s.unsafeQuorum = readFlag(r, unsafeQuorumKey)
	s.tellEveryone = readFlag(r, tellEveryoneKey)
	return s, r.Finish()
}

func readFlag(r *plan.SettingsReader, key string) bool {
	text := strings.ToLower(r.Text(key, "false"))
	if text != "true" && text != "false" {
		r.Reject(key, "true or false")
	}
	return text == "true"
}

// Complete writes each timer that the plan leaves open into it. It also marks
// the nodes whose quorum sets are unsafe, unless the plan says either way: such
// sets occur in real networks, and are worth testing.
func Complete(p *plan.Plan) error {
	s, err := readSettings(p, p.Settings)
	if err != nil {
		return err
	}
	timers := plan.Settings{}
	for _, timer := range s.settings(p) {
		timers[timer.key] = plan.Setting(timer.value.String())
	}
	p.Settings = withDefaults(p.Settings, timers)
	for id := range plan.ID(p.Members()) {
		if p.Settings[unsafeQuorumKey] == "" && !needsMajorities(quorum.Resolve(p, p.QuorumOf(id))) {
			p.Nodes[id].Settings = withDefaults(p.Nodes[id].Settings, plan.Settings{unsafeQuorumKey: "true"})
		}
	}
	return nil
}

// TellEveryone has the nodes speak to all their neighbours, unless their settings say otherwise.
func TellEveryone(p *plan.Plan, nodes plan.Set) {
	for id := range nodes.All() {
		p.Nodes[id].Settings = withDefaults(p.Nodes[id].Settings, plan.Settings{tellEveryoneKey: "true"})
	}
}

// withDefaults copies, because the plans of a sweep may share their scenario's map.
func withDefaults(s, defaults plan.Settings) plan.Settings {
	completed := make(plan.Settings, len(s)+len(defaults))
	maps.Copy(completed, defaults)
	maps.Copy(completed, s)
	return completed
}

// Timings returns each member's timers. The plan must be one that Prepare accepts.
func Timings(p *plan.Plan) []Timing {
	all, _ := memberSettings(p) // Prepare has reported any error.
	timings := make([]Timing, len(all))
	for i := range all {
		timings[i] = all[i].Timing
	}
	return timings
}
