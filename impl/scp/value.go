package scp

import (
	"slices"
	"time"

	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/scp/statement"
)

// longestStepMillis bounds how far one value moves the timestamp, so that no
// Byzantine node can use the timestamps up.
const longestStepMillis = uint64(time.Minute / time.Millisecond)

// propose returns the node's own value, which is valid whatever its clock says.
func (n *replica) propose() value {
	last := n.last.Millis()
	now := uint64(max(0, n.now.Milliseconds()))
	return statement.NewValue(min(max(now, last+1), last+longestStepMillis), n.store.Pending(nil))
}

// valid judges a value for the current slot. It reads the last decided value and
// never the clock, so honest nodes agree however skewed they are.
func (n *replica) valid(x value) bool {
	if slices.Contains(n.knownValid, x) {
		return true
	}
	last := n.last.Millis()
	if x.Millis() <= last || x.Millis() > last+longestStepMillis {
		return false
	}
	batch := x.Batch()
	commands := 0
	for _, err := range batch.All() {
		commands++
		if err != nil || commands > n.settings.commandsPerClient*len(n.env.Plan.Clients) {
			return false
		}
	}
	if !n.store.Valid(batch) {
		return false
	}
	if len(n.knownValid) == n.settings.valuesRemembered {
		n.knownValid = n.knownValid[:0]
	}
	n.knownValid = append(n.knownValid, x)
	return true
}

// validBallots reports whether every ballot of a statement has a valid value.
func (n *replica) validBallots(s *statement.Body) bool {
	return n.valid(s.B.Value) && (s.P.IsNull() || n.valid(s.P.Value)) && (s.PPrime.IsNull() || n.valid(s.PPrime.Value))
}

// combine returns the union of the candidates' commands under their latest
// timestamp. It is valid if they are.
func combine(candidates []value, commandsPerClient int) value {
	if len(candidates) == 1 {
		return candidates[0]
	}
	var latest uint64
	var batches []command.Batch
	for _, x := range candidates {
		latest = max(latest, x.Millis())
		batches = append(batches, x.Batch())
	}
	var union []command.Command
	for c, err := range command.Union(batches...).All() {
		if err == nil {
			union = append(union, c)
		}
	}
	var batch command.Batch
	for i, c := range union {
		later := i + commandsPerClient
		if later >= len(union) || union[later].Client != c.Client {
			batch = append(batch, c.Raw...)
		}
	}
	return statement.NewValue(latest, batch)
}
