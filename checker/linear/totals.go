package linear

import (
	"fmt"
	"strings"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/internal/plural"
)

// totals sums up the keys of a record.
type totals struct {
	operations, keys int
	settled          [methods]int
	// undecided keys have no verdict; unconfirmed ones lack only the second opinion.
	undecided, unconfirmed []string
}

func (t *totals) finding(o Options) finding.Finding {
	if len(t.undecided) > 0 {
		return finding.Finding{
			Verdict: finding.Inconclusive, Cause: "the search ran out of budget",
			Summary: fmt.Sprintf("The search of %s spent its budget of %d steps; raise it with --check-budget.", keyList(t.undecided), o.Budget),
		}
	}
	if t.keys == 0 {
		return finding.Finding{Verdict: finding.Pass, Summary: "The history holds no operation to order."}
	}
	var ways []string
	for method, way := range [methods]string{byHint: "the committed log", byStudy: "unique values", byScout: "a pruned search", bySearch: "porcupine's search"} {
		if n := t.settled[method]; n > 0 {
			ways = append(ways, fmt.Sprintf("%s by %s", plural.Of(n, "key"), way))
		}
	}
	summary := fmt.Sprintf("The history of %s is linearizable (%s)", plural.Of(t.operations, "operation"), strings.Join(ways, ", "))
	if len(t.unconfirmed) > 0 {
		summary += fmt.Sprintf("; porcupine without hints spent its budget on %s (see --check-budget)", keyList(t.unconfirmed))
	} else if o.Independent {
		summary += ", and porcupine without hints agrees"
	}
	return finding.Finding{Verdict: finding.Pass, Summary: summary + "."}
}

func keyList(keys []string) string {
	if len(keys) == 1 {
		return keys[0]
	}
	return fmt.Sprintf("%s and %s", keys[0], plural.Of(len(keys)-1, "other key"))
}
