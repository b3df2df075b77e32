package sig

import (
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/wire"
)

// Keyring is one actor's view of the keys: it signs as that actor alone, and
// adds up the CPU time that the plan's cost model charges for each operation.
type Keyring struct {
	directory     *Directory
	name          string
	single, multi PrivateKey
	costs         plan.CPUCosts
	spent         plan.Duration
	scratch       []PublicKey
}

// Keyring returns the keyring of a member or a client.
func (d *Directory) Keyring(identity plan.ID) *Keyring {
	name := d.plan.Name(identity)
	return &Keyring{directory: d, name: name, single: d.Single.Key(name), costs: d.plan.Machine.CPU}
}

// Sign makes a plain signature.
func (k *Keyring) Sign(tag Tag, message []byte) []byte {
	k.spent += k.costs.Sign
	return k.single.Sign(tag, message)
}

// Verify is Directory.Verify.
func (k *Keyring) Verify(signer plan.ID, tag Tag, message, signature []byte) bool {
	k.spent += k.costs.Verify
	return k.directory.Verify(signer, tag, message, signature)
}

// Share makes a signature that aggregates.
func (k *Keyring) Share(tag Tag, message []byte) []byte {
	if k.multi == nil {
		k.multi = k.directory.Multi.Key(k.name)
	}
	k.spent += k.costs.Share
	return k.multi.Sign(tag, message)
}

// Add is MultiScheme.Add.
func (k *Keyring) Add(a, b []byte) ([]byte, bool) {
	k.spent += k.costs.Add
	return k.directory.Multi.Add(a, b)
}

// VerifyAggregate is Directory.VerifyAggregate.
func (k *Keyring) VerifyAggregate(signers plan.Set, tag Tag, message, aggregate []byte) bool {
	// Without a pairing, fewer signers are verified about as quickly as their sum is looked up.
	const manySigners = 32
	count := signers.Len()
	k.spent += k.costs.Aggregate(count)
	verify := func() bool { return k.directory.verifyAggregate(&k.scratch, signers, tag, message, aggregate) }
	if count < manySigners && !k.directory.pairs {
		return verify()
	}
	bitmap := make([]byte, 0, 64)
	for _, word := range signers {
		bitmap = wire.AppendUint(bitmap, word)
	}
	return k.directory.sums.get(verify, bitmap, []byte(tag), message, aggregate)
}

// PublicKey is Directory.PublicKey.
func (k *Keyring) PublicKey(id plan.ID) (PublicKey, bool) { return k.directory.PublicKey(id) }

// Registrations is Directory.Registrations.
func (k *Keyring) Registrations() []Registration { return k.directory.Registrations() }

// Possessed reports whether the key is valid and its proof holds for that member.
func (k *Keyring) Possessed(member plan.ID, r Registration) bool {
	multi := k.directory.Multi
	message := PossessionBytes(member, r.Key)
	verify := func() bool { return multi.ValidKey(r.Key) && multi.Verify(r.Key, PossessionTag, message, r.Proof) }
	if !k.directory.pairs {
		return verify()
	}
	return k.directory.proofs.get(verify, message, r.Proof)
}

// TakeSpent returns the CPU time charged since the last call.
func (k *Keyring) TakeSpent() time.Duration {
	spent := k.spent
	k.spent = 0
	return spent.Std()
}
