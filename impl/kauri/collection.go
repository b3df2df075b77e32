package kauri

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/sig"
)

// collection gathers signatures on one statement. Adding signatures is not
// idempotent, so it keeps each sender's part apart, and callers must see to it
// that different senders' signers are disjoint.
type collection struct {
	statement message.Statement
	parts     []part
	// heard holds the senders, those whose part proved bad included.
	heard plan.Set
	// count is the number of signers that the parts claim.
	count int
}

type part struct {
	message.Aggregate
	from plan.ID
	// trusted says that the part is the replica's own, or was verified by itself.
	trusted bool
}

// reset starts again on another statement, with the same memory.
func (c *collection) reset(statement message.Statement) {
	clear(c.heard)
	c.statement = statement
	c.parts = c.parts[:0]
	c.count = 0
}

// put adds a sender's part, or replaces its earlier one by a larger. It reports
// whether the collection grew. A sender whose part proved bad is heard no more.
func (c *collection) put(p part) bool {
	if !c.heard.Has(p.from) {
		c.heard.Add(p.from)
		c.parts = append(c.parts, p)
		c.count += p.Signers.Len()
		return true
	}
	// Every replica repeats its timeouts to every other, so these must not cost a search.
	if p.Signers.Len() == 1 {
		return false
	}
	at := slices.IndexFunc(c.parts, func(old part) bool { return old.from == p.from })
	if at < 0 || p.Signers.Len() <= c.parts[at].Signers.Len() {
		return false
	}
	c.count += p.Signers.Len() - c.parts[at].Signers.Len()
	c.parts[at] = p
	return true
}

// sum returns an aggregate that verifies, of all the good parts. It tries the
// whole first, so that one verification is enough when nobody lies.
func (c *collection) sum(v *verifier) message.Aggregate {
	total, wellFormed := c.add(v.signer.Keys)
	unverified := slices.ContainsFunc(c.parts, func(p part) bool { return !p.trusted })
	if !unverified || (wellFormed && v.signed(total, c.statement)) {
		return total
	}
	good := c.parts[:0]
	for _, p := range c.parts {
		p.trusted = p.trusted || v.signed(p.Aggregate, c.statement)
		if p.trusted {
			good = append(good, p)
		} else {
			c.count -= p.Signers.Len()
		}
	}
	c.parts = good
	total, _ = c.add(v.signer.Keys)
	return total
}

// certificate returns the sum once a quorum has signed.
func (c *collection) certificate(v *verifier) (message.Aggregate, bool) {
	if c.count < v.config.Quorum {
		return message.Aggregate{}, false
	}
	if v.config.listsSignatures && c.count > v.config.Quorum {
		// Every replica pays for each signature of a list.
		enough := c.withoutSurplus(v.config.Quorum)
		total := enough.sum(v)
		if enough.count >= v.config.Quorum {
			return total, true
		}
	}
	total := c.sum(v)
	return total, c.count >= v.config.Quorum
}

// withoutSurplus returns a copy without the unverified parts that a quorum does not need.
func (c *collection) withoutSurplus(quorum int) collection {
	enough := collection{statement: c.statement, count: c.count}
	for _, p := range c.parts {
		if !p.trusted && enough.count-p.Signers.Len() >= quorum {
			enough.count -= p.Signers.Len()
		} else {
			enough.parts = append(enough.parts, p)
		}
	}
	return enough
}

func (c *collection) add(keys *sig.Keyring) (total message.Aggregate, wellFormed bool) {
	for i, p := range c.parts {
		for signer := range p.Signers.All() {
			total.Signers.Add(signer)
		}
		if i == 0 {
			total.Signature = p.Signature
			continue
		}
		total.Signature, wellFormed = keys.Add(total.Signature, p.Signature)
		if !wellFormed {
			return total, false
		}
	}
	return total, true
}
