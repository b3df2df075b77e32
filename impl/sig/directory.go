package sig

import (
	"sync"

	"github.com/faultline/faultline/harness/plan"
)

// PossessionTag is the tag of a proof of possession: a key's signature on itself.
const PossessionTag Tag = "possession"

// PossessionBytes returns what a proof of possession signs. It names the member,
// so that nobody can register another's key with a copy of the proof.
func PossessionBytes(member plan.ID, key PublicKey) []byte {
	return append([]byte(key), byte(member>>8), byte(member))
}

// Registration is the aggregating key that a member claims, with its proof of
// possession. Nobody has checked either.
type Registration struct {
	// Key is what the member claims, and Proof its signature on PossessionBytes.
	Key   PublicKey
	Proof []byte
}

// Directory holds the public keys of a plan's members and clients. Each has a
// single key, for plain signatures; a member also has an aggregating key.
type Directory struct {
	// Single makes plain signatures, and Multi those that aggregate.
	Single Scheme
	Multi  MultiScheme

	plan    *plan.Plan
	members []PublicKey
	clients []PublicKey
	// registrations is lazy, because a protocol without aggregates should not pay for BLS.
	registrations func() []Registration
	// pairs says that each verification under Multi costs a pairing.
	pairs bool
	// sums and proofs remember costly verifications, which in a simulation every node repeats.
	sums, proofs memo[bool]
}

func schemes(p *plan.Plan, crypto plan.Crypto) (Scheme, MultiScheme) {
	listed := p.Settings[CertificatesKey] == ListCertificates
	switch {
	case listed && crypto == plan.RealCrypto:
		return memoEd25519{}, List{memoEd25519{}, ListEntrySize}
	case listed:
		return Model{}, List{Model{}, ModelListEntrySize}
	case crypto == plan.RealCrypto:
		return memoEd25519{}, BLS{}
	}
	return Model{}, Model{}
}

// NewDirectory derives the keys of a plan.
func NewDirectory(p *plan.Plan, crypto plan.Crypto) *Directory {
	d := &Directory{plan: p, sums: memo[bool]{size: 1 << 12}, proofs: memo[bool]{size: 1 << 12}}
	d.Single, d.Multi = schemes(p, crypto)
	_, d.pairs = d.Multi.(BLS)
	d.members = make([]PublicKey, 0, p.Members())
	for _, member := range p.Nodes[:p.Members()] {
		d.members = append(d.members, d.Single.Key(member.Name).Public())
	}
	for _, client := range p.Clients {
		d.clients = append(d.clients, d.Single.Key(client.Name).Public())
	}
	d.registrations = sync.OnceValue(func() []Registration {
		all := make([]Registration, len(d.members))
		for i := range all {
			key := d.Multi.Key(p.Nodes[i].Name)
			all[i] = Registration{Key: key.Public(), Proof: key.Sign(PossessionTag, PossessionBytes(plan.ID(i), key.Public()))}
		}
		return all
	})
	return d
}

// PublicKey returns the single key of a member or a client.
func (d *Directory) PublicKey(id plan.ID) (PublicKey, bool) {
	keys := d.members
	if id.IsClient() {
		keys = d.clients
		id -= plan.FirstClient
	}
	if int(id) >= len(keys) {
		return "", false
	}
	return keys[id], true
}

// Registrations lists the members' aggregating keys by ID. The list is shared:
// only the set-up of a run may change it, to register a hostile key.
func (d *Directory) Registrations() []Registration { return d.registrations() }

// Verify checks a plain signature. It is false for a signer who is not in the plan.
func (d *Directory) Verify(signer plan.ID, tag Tag, message, signature []byte) bool {
	key, known := d.PublicKey(signer)
	return known && d.Single.Verify(key, tag, message, signature)
}

// VerifyAggregate checks a share or a sum of shares against the keys that the
// signers registered. Whether those keys deserve trust is the caller's concern.
func (d *Directory) VerifyAggregate(signers plan.Set, tag Tag, message, aggregate []byte) bool {
	return d.verifyAggregate(new([]PublicKey), signers, tag, message, aggregate)
}

func (d *Directory) verifyAggregate(keys *[]PublicKey, signers plan.Set, tag Tag, message, aggregate []byte) bool {
	registered := d.Registrations()
	*keys = (*keys)[:0]
	for id := range signers.All() {
		if int(id) >= len(registered) {
			return false
		}
		*keys = append(*keys, registered[id].Key)
	}
	return d.Multi.VerifyAggregate(*keys, tag, message, aggregate)
}
