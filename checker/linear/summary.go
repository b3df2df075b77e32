package linear

import (
	"fmt"
	"strings"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/internal/plural"
)

// summary sums up the keys of a record.
type summary struct {
	operations int
	// answered counts the keys on which some outcome is known.
	answered int
	settled  [methods]int
	// undecided keys have no verdict; unconfirmed ones lack only the cross-check.
	undecided, unconfirmed []string
}

func (s *summary) finding(o Options) finding.Finding {
	if len(s.undecided) > 0 {
		return finding.Finding{
			Verdict: finding.Inconclusive, Cause: "the search ran out of budget",
			Summary: fmt.Sprintf("The search of %s spent its budget of %d steps; raise it with --check-budget.", keyList(s.undecided), o.Budget),
		}
	}
	if s.answered == 0 {
		return checker.NotJudged("The history holds no operation with a known outcome.")
	}
	var ways []string
	methodNames := [methods]string{
		byHint:         "the committed log",
		byAnalysis:     "unique values",
		byRefuter:      "a scan",
		byPrunedSearch: "a pruned search",
		bySearch:       "porcupine's search",
	}
	for method, way := range methodNames {
		n := s.settled[method]
		if n > 0 {
			ways = append(ways, fmt.Sprintf("%s by %s", plural.Of(n, "key"), way))
		}
	}
	text := fmt.Sprintf("The history of %s is linearizable (%s)", plural.Of(s.operations, "operation"), strings.Join(ways, ", "))
	if len(s.unconfirmed) > 0 {
		text += fmt.Sprintf("; plain porcupine spent its budget on %s (see --check-budget)", keyList(s.unconfirmed))
	} else if o.Independent {
		text += ", and plain porcupine agrees"
	}
	return finding.Finding{Verdict: finding.Pass, Summary: text + "."}
}

func keyList(keys []string) string {
	if len(keys) == 1 {
		return keys[0]
	}
	return fmt.Sprintf("%s and %s", keys[0], plural.Of(len(keys)-1, "other key"))
}
