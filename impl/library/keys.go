package library

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/sig"
)

// SignedBy is Keys.Verify for any goroutine. The signer is a number from a peer's message: false if that is no member's ID.
func (h *Host) SignedBy(signer int, tag sig.Tag, message, signature []byte) (valid bool) {
	if signer >= 0 && signer < h.Plan.Members() {
		h.Do(func(*node.Effects) { valid = h.Keys.Verify(plan.ID(signer), tag, message, signature) })
	}
	return valid
}
