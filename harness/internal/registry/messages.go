package registry

import (
	"fmt"
	"maps"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/byzantine"
	"github.com/faultline/faultline/nemesis/messages"
)

// useMessages lets the protocol's Messages stand for the Describe, the Rounds and the Tactics that it lacks.
// It returns nil for a protocol without Messages.
func useMessages(p *protocol.Protocol) (*messages.Codec, error) {
	if p.Messages == nil {
		return nil, nil
	}
	codec, err := p.Messages.Codec()
	if err != nil {
		return nil, fmt.Errorf("its Messages: %w", err)
	}
	if p.Describe == nil {
		p.Describe = func(_ *plan.Plan, message []byte) string { return codec.Describe(message) }
	}
	if p.Rounds == nil && codec.Capabilities.Has(plan.Rounds) {
		p.Rounds = func(*plan.Plan) node.Rounds {
			return func(message []byte) (uint64, bool) {
				label := codec.Label(message)
				return label.Round, label.HasRound
			}
		}
	}
	if len(p.Tactics) == 0 && codec.Capabilities.Has(plan.Signing) {
		p.Tactics = nemesis.MessageTactics(codec)
	}
	return codec, nil
}

// Label returns the type and round of a message between nodes. The protocol must have Messages.
func (p *Entry) Label(message []byte) (label runtime.Label) {
	_, message, _ = byzantine.Collusion(message)
	guard(p.Name).must("Messages", func() { label = p.codec.Label(message) })
	return label
}

// addMessageAttacks puts the attacks that the protocol's Messages give beside its own.
func (p *Entry) addMessageAttacks() {
	if p.Capabilities().Has(plan.Signing) {
		attacks := byzantine.Lies(p.codec)
		maps.Copy(attacks, p.Attacks)
		p.Attacks = attacks
	}
}
