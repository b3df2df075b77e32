package kauriattack

import (
	"encoding/binary"

	bls "github.com/cloudflare/circl/ecc/bls12381"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/sig"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// rogueKey forges certificates with the key that Register has given its node. They
// verify, unless replicas refuse a key that comes with no proof of possession.
func rogueKey(s byzantine.Setup) byzantine.Step {
	f := &forger{attacker: newAttacker(s)}
	f.pad = f.padWithVictims
	return f.run(strategy{onReceive: f.onReceive, tick: f.spread})
}

func (f *forger) padWithVictims(share []byte) message.Aggregate {
	return message.Aggregate{Signers: victims(f.Plan).Union(plan.SetOf(f.Self)), Signature: share}
}

// Register gives each target of the plan's rogue-key faults a hostile key, for the
// whole run. Most get one that cancels their victims' keys; the seed gives some a
// copy of a victim's key and proof, or a key that is none.
func Register(p *plan.Plan, keys *sig.Directory) {
	for id := range rogues(p).All() {
		registered := keys.Registrations()
		targets := victims(p)
		chance := plan.Stream(p.Seed, string(rogueKeyKind), p.Name(id))
		switch {
		case chance.IntN(4) > 0 || targets.Len() == 0:
			for victim := range targets.All() {
				registered[id].Key = subtract(registered[id].Key, registered[victim].Key)
			}
		case chance.IntN(2) == 0:
			registered[id] = registered[targets.IDs()[chance.IntN(targets.Len())]]
		default:
			registered[id].Key = subtract(registered[id].Key, registered[id].Key)
		}
	}
}

func rogues(p *plan.Plan) plan.Set {
	var targets plan.Set
	for i := range p.Faults {
		if p.Faults[i].Kind == rogueKeyKind {
			targets = targets.Union(p.SetOf(p.Faults[i].Target))
		}
	}
	return targets.Intersect(plan.FirstN(p.Members()))
}

// victims are members with true keys, one short of a quorum.
func victims(p *plan.Plan) plan.Set {
	candidates := plan.FirstN(p.Members()).Without(rogues(p)).IDs()
	return plan.SetOf(candidates[:min(len(candidates), p.Quorum.Threshold-1)]...)
}

// subtract needs no secret: public keys are points of G2, or in the model numbers.
func subtract(key, other sig.PublicKey) sig.PublicKey {
	var a, b bls.G2
	if len(key) == bls.G2SizeCompressed && a.SetBytes([]byte(key)) == nil && b.SetBytes([]byte(other)) == nil {
		b.Neg()
		a.Add(&a, &b)
		return sig.PublicKey(a.BytesCompressed())
	}
	order := binary.LittleEndian
	return sig.PublicKey(order.AppendUint64(nil, order.Uint64([]byte(key))-order.Uint64([]byte(other))))
}
