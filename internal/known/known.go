// Package known reads lists of findings that are already known, and says which findings of a run they cover.
package known

import (
	"regexp"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/internal/plaintext"
)

// The marks that part a line. Text that holds one is reworded before it is compared; see normalize.
const (
	leadsTo = " => "
	narrows = " ~ "
	onlyIn  = " @ "
	comment = " # "
)

// List is the entries of a file, in its order.
type List []Entry

// Entry is one known bug.
type Entry struct {
	// Line is the entry as it was written, without its comment.
	Line string
	// Protocol is empty for any.
	Protocol string
	// Bug covers a violation wherever it shows. Consequences cover findings only in a run that has the Bug.
	Bug          Pattern
	Consequences []Pattern
	// Conditions must all hold of the run.
	Conditions []Condition
}

// Condition demands that a setting has one of the values or, under the name "fault", that a fault of one of those kinds took effect.
type Condition struct {
	Name   string
	Values []string
}

const faultCondition = "fault"

func (c Condition) holds(run *finding.Run) bool {
	if c.Name == faultCondition {
		return slices.ContainsFunc(c.Values, func(kind string) bool { return run.Faults[kind] > 0 })
	}
	return slices.Contains(c.Values, string(run.Settings[c.Name]))
}

// Pattern matches findings of one checker.
type Pattern struct {
	Checker string
	// Cause is empty for any.
	Cause string
	// Text, unless empty, is a valid regular expression that must match in the summary, the totals and the detail.
	Text string
}

func (p Pattern) matches(f finding.Finding) bool {
	if f.Checker != p.Checker || p.Cause != "" && p.Cause != normalize(f.Cause) {
		return false
	}
	if p.Text == "" {
		return true
	}
	text := f.Summary + "\n"
	if f.Totals != nil {
		text += f.Totals.String() + "\n"
	}
	return regexp.MustCompile(p.Text).MatchString(text + f.Detail)
}

// Shows reports whether one of a run's findings is the entry's bug.
func (e *Entry) Shows(run *finding.Run, findings ...finding.Finding) bool {
	if e.Protocol != "" && e.Protocol != run.Protocol || slices.ContainsFunc(e.Conditions, func(c Condition) bool { return !c.holds(run) }) {
		return false
	}
	return slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Verdict == finding.Violation && e.Bug.matches(f) })
}

// Covering returns the line of the first entry that covers f, one of a run's findings, or "" if none does.
// No entry covers an error, since that says that the run was not judged.
func (l List) Covering(run *finding.Run, f finding.Finding, all []finding.Finding) string {
	if f.Verdict == finding.Error {
		return ""
	}
	for _, e := range l {
		isConsequence := slices.ContainsFunc(e.Consequences, func(p Pattern) bool { return p.matches(f) })
		if e.Shows(run, f) || isConsequence && e.Shows(run, all...) {
			return e.Line
		}
	}
	return ""
}

// Lines returns the line of each entry.
func (l List) Lines() (lines []string) {
	for _, e := range l {
		lines = append(lines, e.Line)
	}
	return lines
}

// LineFor returns the entry that would make a run's findings known. It is empty for a control, and without a violation.
func LineFor(run *finding.Run) string {
	if run.Expect != "" || !slices.ContainsFunc(run.Findings, func(f finding.Finding) bool { return f.Verdict == finding.Violation }) {
		return ""
	}
	var parts []string
	for _, f := range run.Findings {
		part := strings.TrimSuffix(f.Checker+": "+normalize(f.Cause), ": ")
		if f.Verdict != finding.Error && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	line := strings.Join(parts, leadsTo)
	// What is new beside a known bug may be its consequence, so the line covers it only there.
	if len(run.Known) > 0 {
		return run.Known[0].Known + leadsTo + line
	}
	return run.Protocol + "/" + line
}

var marks = regexp.MustCompile(`(^| )(=>|~|@|#)( |$)`)

// normalize makes a cause fit into a line, and read the same after a terminal has shown it.
func normalize(cause string) string {
	cause = strings.Join(strings.Fields(plaintext.Line(cause)), " ")
	for marks.MatchString(cause) {
		cause = marks.ReplaceAllString(cause, "${1}_${3}")
	}
	return cause
}
