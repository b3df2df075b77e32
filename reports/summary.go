package reports

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/internal/known"
	"github.com/faultline/faultline/internal/plural"
)

const maxSummaryFaults = 5

// summary is the top of the page: what a reader needs before anything else.
type summary struct {
	Headline, Control string
	NotJudged, Known  []finding.Finding
	// KnownLine would set the run's findings aside.
	KnownLine string
	// Also holds the violations after the first.
	Also   []finding.Finding
	Totals string
	// FirstSign is the first finding, where the headline counts lost writes instead.
	FirstSign string
	NoLog     bool
	Facts     *facts
}

// facts is the part of the summary that needs a record.
type facts struct {
	Nodes, Byzantine, Culprits, Assumption string
	Height                                 uint64
	Located, MustRecover                   bool
	At                                     time.Duration
	Faults                                 []faultRow
	MoreFaults                             int
}

func newSummary(run *finding.Run) summary {
	top := summary{Headline: runHeadline(run), Control: controlOutcome(run), KnownLine: clip(known.LineFor(run), maxSentence)}
	for _, f := range run.Known[:min(len(run.Known), maxCheckers)] {
		top.Known = append(top.Known, finding.Finding{Checker: clip(f.Checker, maxName), Summary: clip(f.Summary, maxSentence)})
	}
	for i, f := range run.Findings {
		if f.Totals != nil {
			top.Totals = clip(f.Totals.String(), maxSentence)
		}
		if i > 0 && i < maxFindings && f.Verdict == finding.Violation {
			top.Also = append(top.Also, finding.Finding{Checker: clip(f.Checker, maxName), Summary: clip(f.Summary, maxLine)})
		}
	}
	if len(run.Findings) > 0 && run.Findings[0].Totals != nil && run.Findings[0].Totals.Lost > 0 {
		totals := run.Findings[0].Totals
		top.FirstSign = top.Headline
		top.Headline = fmt.Sprintf("%s lost %s of %s.", clip(run.Protocol, maxName), count(totals.Lost), plural.Of(totals.Acknowledged, "acknowledged write"))
	}
	caveats := run.Caveats()
	top.NotJudged = byReason(caveats[:min(len(caveats), maxCheckers)])
	return top
}

func runHeadline(run *finding.Run) string {
	if len(run.Findings) > 0 {
		return clip(run.Findings[0].Summary, maxSentence)
	}
	if run.Verdict != finding.Pass {
		return fmt.Sprintf("The verdict is %s, and no checker gave a reason.", run.Verdict)
	}
	work := plural.Of(run.Ops.OK+run.Ops.Failed+run.Ops.Unknown, "operation")
	if run.Commits > 0 {
		work = plural.Of(run.Commits, "commit") + " and " + work
	}
	caveats := len(run.Caveats())
	switch {
	case len(run.Known) > 0:
		return fmt.Sprintf("No violation in %s, besides %s.", work, plural.Of(len(run.Known), "known finding"))
	case slices.ContainsFunc(run.NotJudged, func(f finding.Finding) bool { return f.Cause == finding.LeftOut }):
		return fmt.Sprintf("No violation in %s, but %s did not judge.", work, plural.Of(caveats, "checker"))
	case caveats > 0:
		return fmt.Sprintf("No violation in %s, but %s had nothing to judge.", work, plural.Of(caveats, "checker"))
	case len(run.NotJudged) > 0:
		return fmt.Sprintf("Every checker that applies passed, over %s.", work)
	}
	return fmt.Sprintf("Every checker held over %s.", work)
}

func newFacts(r *runData, findings []finding.Finding) *facts {
	f := &facts{Byzantine: r.names(r.Guarantee.Byzantine.IDs()), Assumption: r.Guarantee.Broken, Located: r.located, At: r.at}
	v := r.violation
	if v != nil {
		f.Nodes = r.names(v.Nodes)
		f.Height = v.Height
		f.Assumption = cmp.Or(f.Assumption, v.Assumption)
	}
	proven := culprits(findings)
	if proven != nil {
		f.Culprits = r.names(proven.Nodes)
	}
	f.MustRecover = r.Guarantee.Progress.Len() > 0
	f.Assumption = clip(f.Assumption, maxSentence)
	started := slices.DeleteFunc(faultsByRelevance(r), func(row faultRow) bool { return !row.Started })
	f.Faults = started[:min(len(started), maxSummaryFaults)]
	f.MoreFaults = len(started) - len(f.Faults)
	return f
}

// byReason gives the checkers that share a reason one line.
func byReason(findings []finding.Finding) (lines []finding.Finding) {
	for _, f := range findings {
		line := finding.Finding{Checker: clip(f.Checker, maxName), Summary: clip(f.Summary, maxLine)}
		same := slices.IndexFunc(lines, func(other finding.Finding) bool { return other.Summary == line.Summary })
		if same < 0 {
			lines = append(lines, line)
		} else {
			lines[same].Checker += ", " + line.Checker
		}
	}
	return lines
}
