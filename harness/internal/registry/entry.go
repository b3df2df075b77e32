package registry

import (
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/internal/faults"
	"github.com/faultline/faultline/harness/internal/shell"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/nemesis/byzantine"
	"github.com/faultline/faultline/nemesis/messages"
)

// Entry is a valid protocol with its defaults filled in: Prepare, Complete, Describe, ProgressBound
// and Twins.Stage are not nil, each flag has its Key, and CrashOnly is set if that is what it Tolerates.
// Whoever calls one of its functions that returns no error, Describe and Structure aside, defers RecoverHook.
type Entry struct {
	protocol.Protocol
	kind    kind
	nemesis *faults.Nemesis
	// codec is nil for a protocol without Messages.
	codec *messages.Codec
}

func newEntry(p protocol.Protocol) (Entry, error) {
	if err := validate(&p); err != nil {
		return Entry{}, err
	}
	k, err := kindOf(&p)
	if err != nil {
		return Entry{}, err
	}
	if k.setUp != nil {
		if err := k.setUp(&p); err != nil {
			return Entry{}, err
		}
	}
	if len(p.Settings) > 0 {
		if err := addSettings(&p); err != nil {
			return Entry{}, err
		}
	}
	codec, err := useMessages(&p)
	if err != nil {
		return Entry{}, err
	}
	p.Tactics = slices.Concat(p.Tactics, k.tactics)
	guardHooks(&p)
	fillDefaults(&p)
	entry := Entry{Protocol: p, kind: k, codec: codec}
	entry.nemesis, err = faults.New(faults.System{
		Name: p.Name, Capabilities: entry.Capabilities(), Points: p.Points, Roles: p.Roles,
		Faults: p.Faults, Operator: p.Operator, Attacks: p.Attacks, Tactics: p.Tactics, Codec: codec, Unnoticed: entry.unnoticedFaults(),
		Rank: p.Byzantine.Rank, CrashOnly: p.CrashOnly, KillAtHeal: p.Byzantine.KillAtHeal, FavoursTactics: entry.CrashOnlyLibrary(),
	})
	entry.addMessageAttacks()
	return entry, err
}

// Capabilities returns what the harness can do with the system.
func (p *Entry) Capabilities() plan.Capabilities {
	can := p.kind.can
	if p.lacksOverlay() {
		can &^= plan.Replay
	}
	if p.Log != record.NoLog {
		can |= plan.Log
	}
	if p.Log.HoldsCommands() {
		can |= plan.StoreLog
	}
	if len(p.Points) > 0 {
		can |= plan.Points
	}
	if p.Rounds != nil {
		can |= plan.Rounds
	}
	if p.codec != nil {
		can |= p.codec.Capabilities
	}
	if p.Federated {
		can |= plan.QuorumSets
	}
	return can
}

// Nemesis returns the faults that can act on the system.
func (p *Entry) Nemesis() *faults.Nemesis { return p.nemesis }

// DescribeMessage renders the Data of a Send, Receive or Drop event, whoever sent it.
func (p *Entry) DescribeMessage(run *plan.Plan, e record.Event) string {
	from, to := e.Ends()
	switch {
	case from.IsClient():
		if c, err := command.Decode(e.Data); err == nil {
			return fmt.Sprintf("request #%d %v", c.Seq, c.Op)
		}
	case to.IsClient():
		if reply, err := command.DecodeReply(e.Data); err == nil {
			return "reply " + reply.String()
		}
	default:
		if face, message, ok := byzantine.Collusion(e.Data); ok {
			return fmt.Sprintf("face %d: %s", face+1, p.Describe(run, message))
		}
		return p.Describe(run, e.Data)
	}
	return fmt.Sprintf("%d malformed bytes", len(e.Data))
}

// Require returns nil if the system has all that is needed, and otherwise says what it lacks.
// The subject of that sentence is what, such as "shrinking" or "the fault wipe".
func (p *Entry) Require(what string, needed plan.Capabilities) error {
	err := p.Capabilities().Require(p.Name, what, needed)
	if err != nil && p.lacksOverlay() && (p.Capabilities() | plan.Replay).Has(needed) {
		return fmt.Errorf("%w unless it is built with %s", err, shell.OverlayFlag)
	}
	return err
}
