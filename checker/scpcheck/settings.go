package scpcheck

import (
	"strings"
	"time"

	"github.com/faultline/faultline/harness/plan"
)

// The limits that no plan can change.
const (
	largestStatement = 4 << 20
	mostNominated    = 2048
	mostVotedBytes   = 640 << 10
)

// settings is what the plan says of one node.
type settings struct {
	window, leaseSlots                  uint64
	earlyBytes, answerBytes, proofBytes int
	votes, commandsPerClient            int
	unsafeQuorum                        bool

	// timed is false for a plan that leaves a timer to the node. A seed's plan never does.
	timed                                   bool
	slotInterval, idleInterval, rebroadcast time.Duration
	timeout, timeoutStep, timeoutCap        time.Duration
}

func settingsOf(p *plan.Plan, id plan.ID) settings {
	number := func(key string, fallback int) int {
		if p.Setting(id, key) == "" {
			return fallback
		}
		return p.Setting(id, key).Int()
	}
	s := settings{
		window: uint64(number("window", 64)), leaseSlots: uint64(number("lease_slots", 8)),
		earlyBytes: number("early_bytes", 256<<10), answerBytes: number("answer_bytes", 256<<10), proofBytes: number("proof_bytes", 8<<20),
		votes: number("votes", 512), commandsPerClient: number("commands_per_client", 4),
		unsafeQuorum: strings.EqualFold(string(p.Setting(id, "unsafe_quorum")), "true"), timed: true,
	}
	timer := func(key string) time.Duration {
		if p.Setting(id, key) == "" {
			s.timed = false
			return time.Second
		}
		return p.Setting(id, key).Duration()
	}
	s.slotInterval = timer("slot_interval")
	s.idleInterval = timer("idle_interval")
	s.rebroadcast = timer("rebroadcast")
	s.timeout = timer("timeout")
	s.timeoutStep = timer("timeout_step")
	s.timeoutCap = timer("timeout_cap")
	return s
}

// checkTimeout judges the length of round or ballot number n. The growth may end up to one step short of the cap.
func (s *settings) checkTimeout(name string, wait time.Duration, n uint32) *missedDuty {
	steps := time.Duration(n - 1)
	if steps > (s.timeoutCap-s.timeout)/s.timeoutStep {
		return s.checkWait(name, wait, max(s.timeout, s.timeoutCap-s.timeoutStep+1), s.timeoutCap)
	}
	due := s.timeout + steps*s.timeoutStep
	return s.checkWait(name, wait, due, due)
}
