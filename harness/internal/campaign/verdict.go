package campaign

import (
	"fmt"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/sweep"
	"github.com/faultline/faultline/internal/nightly"
)

// Conclude works out the marks, the gaps and the verdict from what has been counted.
func (s *Summary) Conclude() {
	s.markGroups()
	tally := sweep.Tally{Rows: SweepRows(&s.Campaign)}
	s.Verdict, s.Gaps = tally.Verdict(), []string{}
	if s.Runs == 0 {
		s.Gaps = append(s.Gaps, "Nothing was run.")
	} else if s.Verdict == finding.Inconclusive {
		s.Gaps = append(s.Gaps, "More than 1% of the runs of a protocol in a runtime were inconclusive.")
	}
	for _, row := range s.Rows {
		if row.Role != "" && row.Counts[finding.Inconclusive] > 0 {
			s.gap(finding.Inconclusive, fmt.Sprintf("The %s %s was inconclusive (%s).", row.Role, row.Scenario, row.Runtime))
		}
	}
	for _, sentence := range s.Damage {
		s.gap(finding.Inconclusive, sentence)
	}
	for i, shard := range s.Shards {
		if shard.Error != "" {
			s.gap(finding.Error, fmt.Sprintf("%s stopped early: %s.", describe(shard), shard.Error))
		} else if !shard.Finished {
			s.gap(finding.Inconclusive, describe(shard)+" has not finished.")
		}
		if s.merged && slices.IndexFunc(s.Shards, func(other nightly.Shard) bool { return other.Selection == shard.Selection }) == i {
			s.findMissing(shard.Selection)
		}
	}
}

// SweepRows returns a campaign's rows as a sweep would have them.
func SweepRows(c *nightly.Campaign) (rows []*sweep.Row) {
	for _, row := range c.Rows {
		rows = append(rows, &sweep.Row{Scenario: row.Title(), Protocol: row.Protocol, Runtime: row.Runtime, Runs: row.Counts.Runs(), Standings: row.Counts})
	}
	return rows
}

func (s *Summary) gap(verdict finding.Verdict, sentence string) {
	s.Verdict, s.Gaps = finding.Worse(s.Verdict, verdict), append(s.Gaps, sentence)
}

func (s *Summary) findMissing(of nightly.Selection) {
	const mostNamed = 20
	var missing []string
	for index := uint64(0); index < of.Of; index++ {
		if len(missing) == mostNamed {
			missing = append(missing, "...")
			break
		} else if !s.has(of, index) {
			missing = append(missing, fmt.Sprintf("%d/%d", index, of.Of))
		}
	}
	if len(missing) > 0 {
		s.gap(finding.Inconclusive, fmt.Sprintf("The %s is missing shard %s.", describeSelection(of), strings.Join(missing, ", ")))
	}
}

func (s *Summary) has(of nightly.Selection, index uint64) bool {
	return slices.ContainsFunc(s.Shards, func(shard nightly.Shard) bool { return shard.Selection == of && shard.Index == index })
}

func describe(shard nightly.Shard) string {
	if shard.Of == 1 {
		return "The " + describeSelection(shard.Selection)
	}
	return fmt.Sprintf("Shard %d/%d of the %s", shard.Index, shard.Of, describeSelection(shard.Selection))
}

func describeSelection(s nightly.Selection) string {
	return fmt.Sprintf("%s from seed %d on commit %s", s.What, s.Seed, s.Build)
}
