package scpcheck

import (
	"bytes"

	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/scp/statement"
)

// longestStepMillis is how far a value's timestamp may lie past the previous slot's.
const longestStepMillis = 60_000

// valid judges a value for the node's slot.
func (n *follower) valid(x value) bool {
	last := n.previous.Millis()
	if x.Millis() <= last || x.Millis() > last+longestStepMillis {
		return false
	}
	s := n.slotAt(n.slot)
	if x == s.lastSigned {
		return true
	}
	signed, known := s.signedBatches[x]
	if !known {
		if s.signedBatches == nil {
			s.signedBatches = map[value]bool{}
		}
		signed = n.isSignedBatch(x.Batch())
		s.signedBatches[x] = signed
	}
	if signed {
		s.lastSigned = x
	}
	return signed
}

func (n *follower) isSignedBatch(batch command.Batch) bool {
	room := n.settings.commandsPerClient * len(n.rec.Plan.Clients)
	for c, err := range batch.All() {
		room--
		if err != nil || room < 0 || !c.Client.IsClient() || !n.keys.Verify(c.Client, command.Tag, c.Signed, c.Signature) {
			return false
		}
	}
	return true
}

// validBallots holds for a nomination, whose values are judged one by one.
func (n *follower) validBallots(s *sharedBody) bool {
	if s.Kind == statement.Nominate || s.validAfter == n.previous.Millis()+1 {
		return true
	}
	valid := n.valid(s.B.Value) && (s.P.N == 0 || n.valid(s.P.Value)) && (s.PPrime.N == 0 || n.valid(s.PPrime.Value))
	if valid {
		s.validAfter = n.previous.Millis() + 1
	}
	return valid
}

// combines reports whether a composite is no earlier than the candidate, and
// has each of its commands or as many later ones of that client as a value takes.
func (n *follower) combines(composite, candidate value) bool {
	batch := composite.Batch()
	for wanted, err := range candidate.Batch().All() {
		if err != nil {
			return false
		}
		found := false
		later := 0
		for c, err := range batch.All() {
			if err != nil {
				return false
			}
			found = found || bytes.Equal(c.Raw, wanted.Raw)
			if c.Client == wanted.Client && c.Seq >= wanted.Seq {
				later++
			}
		}
		if !found && later < n.settings.commandsPerClient {
			return false
		}
	}
	return composite.Millis() >= candidate.Millis()
}
