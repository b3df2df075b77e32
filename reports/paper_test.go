package reports_test

import (
	"strings"
	"testing"

	"github.com/faultline/faultline/internal/figure"
	"github.com/faultline/faultline/reports"
)

func TestPaperPlacesPointsOnItsAxes(t *testing.T) {
	points := []figure.Point{{X: 10, Y: 0}, {X: 100, Y: 1000}, {X: 1000, Y: 4000}, {X: 0, Y: 9000}}
	chart := func(series ...figure.Series) []figure.Chart {
		return []figure.Chart{{X: figure.Axis{Label: "nodes", Log: true}, Y: figure.Axis{Label: "tx/s"}, Series: series}}
	}
	var out strings.Builder
	err := reports.WritePaper(&out, figure.Page{Title: "<b>", Sections: []figure.Section{
		{Charts: chart(figure.Series{Name: "tree"}, figure.Series{Name: "star", Points: points})},
		{Charts: chart(figure.Series{Name: "star", Published: true, Points: points})},
		{Charts: chart()},
	}}, "abc123")
	if err != nil {
		t.Fatal(err)
	}
	page := out.String()
	for _, want := range []string{
		"&lt;b&gt;", "simulation", "abc123", `style="bottom: 100%">4k<`,
		`class="dot series1" style="left: 50%; bottom: 25%" title="star, simulated: 1000 tx/s at 100 nodes"`,
		`class="dot series1 published" style="left: 100%; bottom: 100%"`,
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
	for _, unwanted := range []string{"NaN", "ZgotmplZ", "9000", "http:", "https:"} {
		if strings.Contains(page, unwanted) {
			t.Errorf("the page holds %s", unwanted)
		}
	}
}
