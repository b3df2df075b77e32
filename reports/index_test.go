package reports_test

import (
	"strings"
	"testing"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/reports"
)

func index(t *testing.T, runs ...finding.Run) string {
	t.Helper()
	var rows []reports.IndexRow
	for i := range runs {
		row, err := reports.NewIndexRow(&runs[i])
		if err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
	var page strings.Builder
	if err := reports.WriteIndex(&page, rows); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestIndexListsRunsByStanding(t *testing.T) {
	tripped, missed, swept := forked().run, calm().run, calm().run
	tripped.Dir, missed.Dir, missed.Expect = "/out/fork #1", "out/a:b", "agreement"
	page := index(t, tripped, missed, swept)
	wantInOrder(t, page, "1 violation", "2 pass", `href="./fork%20%231/report.html"`, `href="./a:b/report.html"`)
	wantInOrder(t, words(t, page, "runs"), "pass by-hand", "failed the agreement", "n1 and n2 decided", "violation by-hand", "did not fail", "pass by-hand")
	if links := strings.Count(page, "<a "); links != 2 {
		t.Errorf("got %d links, but only two runs have folders", links)
	}
	wantInOrder(t, index(t), "0 runs")
}
