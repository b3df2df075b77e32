package isolation

import (
	"fmt"
	"slices"
)

// checkInternal demands that a read shows its own transaction's writes and, above
// read committed, that nothing else has changed since that transaction's last read of the key.
func (a *analysis) checkInternal(acc *access, step *Step) {
	var want string
	last := len(step.Seen) - 1
	switch {
	case acc.own != none && (last < 0 || step.Seen[last] != a.versions[acc.own].value):
		want = "it had itself just " + a.wrote(acc.own)
	case !acc.hasRead || a.level == ReadCommitted || a.Registers && acc.own != none:
		return
	case isConcatenation(step.Seen, acc.seen, acc.appended):
		return
	default:
		want = "its own earlier steps imply " + a.seen(slices.Concat(acc.seen, acc.appended))
	}
	a.report("internal", func() string {
		return fmt.Sprintf("%s read %s as %s, though %s.", a.name(acc.txn), a.KeyName(step.Key), a.seen(step.Seen), want)
	}, acc.txn)
}

func isConcatenation(list, head, tail []int64) bool {
	return hasPrefix(list, head) && slices.Equal(list[len(head):], tail)
}

func hasPrefix(list, prefix []int64) bool {
	return len(prefix) <= len(list) && slices.Equal(list[:len(prefix)], prefix)
}
