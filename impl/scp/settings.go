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

const unsafeQuorumKey = "unsafe_quorum"

// Timing holds a node's timers.
type Timing struct {
	// SlotInterval is the least time from one decision to the next nomination,
	// and IdleInterval the time after which an empty slot is closed.
	SlotInterval, IdleInterval time.Duration
	// Round or ballot n times out after Timeout + (n-1) × TimeoutStep, at most TimeoutCap.
	Timeout, TimeoutStep, TimeoutCap time.Duration
	// Rebroadcast is how often a node whose slot is stuck repeats itself.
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
// stretch with the plan's links, so that a round lasts ten hops or more.
func (t *Timing) settings(machine plan.Machine) []timerSetting {
	const ms = time.Millisecond
	hop := (machine.Latency + machine.Jitter + machine.Sync).Std()
	stretch := 1 + hop/(25*ms)
	return []timerSetting{
		{"slot_interval", &t.SlotInterval, 150 * ms},
		{"idle_interval", &t.IdleInterval, 1000 * ms},
		{"timeout", &t.Timeout, stretch * 250 * ms},
		{"timeout_step", &t.TimeoutStep, stretch * 100 * ms},
		{"timeout_cap", &t.TimeoutCap, stretch * 1500 * ms},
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
	quality      quality
	unsafeQuorum bool
}

// readSettings reads the plan's settings under a node's own.
func readSettings(p *plan.Plan, own plan.Settings) (settings, error) {
	merged := plan.Settings{}
	maps.Copy(merged, p.Settings)
	maps.Copy(merged, own)
	r := merged.Reader()
	var s settings
	for _, timer := range s.settings(p.Machine) {
		*timer.value = r.Duration(timer.key, timer.fallback, time.Millisecond, time.Hour)
	}
	if s.TimeoutCap < s.Timeout {
		r.Reject("timeout_cap", fmt.Sprintf("at least the timeout, %v", s.Timeout))
	}
	if rank := slices.Index(qualityNames, strings.ToLower(r.Text("quality", ""))); rank >= 0 {
		s.quality = quality(rank)
	} else {
		r.Reject("quality", "critical, high, medium or low")
	}
	mark := r.Text(unsafeQuorumKey, "false")
	if s.unsafeQuorum = mark == "true"; !s.unsafeQuorum && mark != "false" {
		r.Reject(unsafeQuorumKey, "true or false")
	}
	return s, r.Finish()
}

// Complete writes each timer that the plan leaves open into it. It also marks
// the nodes whose quorum sets are unsafe, unless the plan says either way: such
// sets occur in real networks, and are worth testing.
func Complete(p *plan.Plan) error {
	s, err := readSettings(p, nil)
	if err != nil {
		return err
	}
	for _, timer := range s.settings(p.Machine) {
		p.Settings = withDefault(p.Settings, timer.key, timer.value.String())
	}
	for id := range plan.ID(p.Members()) {
		if p.Settings[unsafeQuorumKey] == "" && !needsMajorities(quorum.Resolve(p, p.QuorumOf(id))) {
			p.Nodes[id].Settings = withDefault(p.Nodes[id].Settings, unsafeQuorumKey, "true")
		}
	}
	return nil
}

// withDefault copies, because the plans of a sweep may share their scenario's map.
func withDefault(s plan.Settings, key, value string) plan.Settings {
	completed := plan.Settings{key: plan.Setting(value)}
	maps.Copy(completed, s)
	return completed
}

// SlowestTiming returns the greatest value that any member has for each timer,
// and the least SlotInterval. The plan must be one that Prepare accepts.
func SlowestTiming(p *plan.Plan) (slowest Timing, shortestSlot time.Duration) {
	shortestSlot = time.Hour
	longest := slowest.settings(p.Machine)
	for _, member := range p.Nodes[:p.Members()] {
		s, _ := readSettings(p, member.Settings) // Prepare has reported any error.
		shortestSlot = min(shortestSlot, s.SlotInterval)
		for i, timer := range s.settings(p.Machine) {
			*longest[i].value = max(*longest[i].value, *timer.value)
		}
	}
	return slowest, shortestSlot
}
