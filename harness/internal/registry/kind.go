package registry

import (
	"errors"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/nemesis"
)

// kind is one way in which a system comes to the harness. Only this file, library.go and server.go
// tell them apart: all other code asks for an Entry's Capabilities.
type kind struct {
	// given reports whether the description fills in this kind's fields.
	given func(p *protocol.Protocol) bool
	// can is what every system of the kind supports. Entry.Capabilities adds what its description promises.
	can plan.Capabilities
	// polled says that the log is read from outside, as in record.Guarantee.
	polled bool
	// tactics are added to the description's own.
	tactics []nemesis.Tactic
	// setUp, if not nil, checks the kind's fields and fills in its defaults.
	setUp func(p *protocol.Protocol) error
}

var kinds = []kind{
	{
		given: func(p *protocol.Protocol) bool { return p.Node != nil || p.Prepare != nil },
		can: plan.Simulation | plan.Containers | plan.Replay |
			plan.Packets | plan.Processes | plan.Messages | plan.Disk | plan.Clock | plan.Twins,
	},
	{
		given: func(p *protocol.Protocol) bool { return p.Library != nil },
		can: plan.Simulation | plan.Replay |
			plan.Packets | plan.Processes | plan.Messages | plan.Disk | plan.Clock | plan.Twins,
		setUp:   setUpLibrary,
		tactics: libraryTactics,
	},
	{
		given:  func(p *protocol.Protocol) bool { return p.Server != nil },
		can:    plan.Containers | plan.Packets | plan.Processes | plan.Twins | plan.DiskFaults | plan.Files,
		polled: true,
		setUp:  setUpServer,
	},
}

func kindOf(p *protocol.Protocol) (kind, error) {
	given := slices.DeleteFunc(slices.Clone(kinds), func(k kind) bool { return !k.given(p) })
	if len(given) != 1 || p.Node != nil && p.Prepare != nil {
		return kind{}, errors.New("it needs exactly one of Node, Prepare, Library and Server")
	}
	k := given[0]
	if k.can.Has(plan.Disk) || p.Server != nil && p.Server.SyncsWrites {
		k.can |= plan.DiskFaults | plan.Durable
	}
	return k, nil
}

// Polled reports whether the system's log is read from outside, as in record.Guarantee.
func (p *Entry) Polled() bool { return p.kind.polled }
