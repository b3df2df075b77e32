package reports

import (
	"fmt"
	"html/template"
	"io"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/finding"
)

// IndexRowFormat must be raised when a row's HTML changes, since rows are cached.
const IndexRowFormat = 1

// IndexRow is one run of the index.
type IndexRow struct {
	Standing finding.Verdict
	// HTML is empty for a run that is not listed.
	HTML template.HTML
}

type indexPage struct {
	Total int
	// Omitted runs are in the Counts. OmittedPasses are not, as their folders may have been damaged since.
	Omitted, OmittedPasses int
	Counts                 []verdictCount
	Rows                   template.HTML
}

type verdictCount struct {
	Verdict finding.Verdict
	Runs    int
}

type indexRowView struct {
	*finding.Run
	Link, Headline, Control, FaultKinds string
	// Unjudged names the checkers that had nothing to judge.
	Unjudged string
}

// NewIndexRow renders a run, with a link to the report.html in its folder, which must lie beside the index.
func NewIndexRow(run *finding.Run) (IndexRow, error) {
	var html strings.Builder
	err := templates().ExecuteTemplate(&html, "index-row", viewOfRun(run))
	return IndexRow{Standing: run.Standing(), HTML: template.HTML(html.String())}, err //nolint:gosec // The template has escaped it.
}

// WriteIndex writes a page that lists the runs in the order given.
func WriteIndex(w io.Writer, rows []IndexRow) error {
	page := indexPage{Total: len(rows)}
	counts := map[finding.Verdict]int{}
	var listed strings.Builder
	for _, row := range rows {
		switch {
		case row.HTML != "":
			listed.WriteString(string(row.HTML))
			counts[row.Standing]++
		case row.Standing == finding.Pass:
			page.OmittedPasses++
		default:
			page.Omitted++
			counts[row.Standing]++
		}
	}
	page.Rows = template.HTML(listed.String()) //nolint:gosec // NewIndexRow has escaped each.
	for _, standing := range []finding.Verdict{finding.Violation, finding.Error, finding.Inconclusive, finding.Pass} {
		if counts[standing] > 0 {
			page.Counts = append(page.Counts, verdictCount{standing, counts[standing]})
		}
	}
	return render(w, "index", &page)
}

func viewOfRun(run *finding.Run) indexRowView {
	row := indexRowView{Run: run, Control: controlOutcome(run)}
	if len(run.Findings) > 0 {
		row.Headline = clip(run.Findings[0].Summary, maxLine)
	} else if len(run.Known) > 0 {
		row.Headline = clip("Known: "+run.Known[0].Summary, maxLine)
	}
	if run.Dir != "" {
		// The leading dot keeps a colon in the folder's name from reading as a scheme.
		row.Link = "./" + url.PathEscape(filepath.Base(run.Dir)) + "/report.html"
	}
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(run.Faults)) {
		kinds = append(kinds, fmt.Sprintf("%s\u00a0×%d", kind, run.Faults[kind]))
	}
	row.FaultKinds = joinFirst(kinds)
	var unjudged []string
	for _, f := range run.Caveats() {
		unjudged = append(unjudged, clip(f.Checker, maxName))
	}
	row.Unjudged = joinFirst(unjudged)
	return row
}

// controlOutcome says whether a control did its job, and is empty for any other run.
func controlOutcome(run *finding.Run) string {
	failure := slices.IndexFunc(run.Findings, func(f finding.Finding) bool { return f.Verdict == finding.Error })
	switch {
	case run.Expect == "":
		return ""
	case failure >= 0:
		return "Control: counts as an error. " + clip(run.Findings[failure].Summary, maxLine)
	case run.Tripped(run.Expect):
		return fmt.Sprintf("Control: failed the %s checker, as it must.", run.Expect)
	}
	return fmt.Sprintf("Control: did not fail the %s checker, though it must.", run.Expect)
}
