package reports

import (
	"io"
	"slices"

	"github.com/faultline/faultline/internal/figure"
)

type paperPage struct {
	figure.Page
	Build string
	Parts []paperPart
}

type paperPart struct {
	figure.Section
	Drawings []lineChart
	// Legend names the section's colours, in order.
	Legend       []string
	HasPublished bool
}

// WritePaper writes a self-contained page of charts. Build names the commit that measured them.
func WritePaper(w io.Writer, content figure.Page, build string) error {
	page := paperPage{Page: content, Build: build}
	for _, section := range content.Sections {
		part := paperPart{Section: section}
		for _, c := range section.Charts {
			for _, series := range c.Series {
				if !slices.Contains(part.Legend, series.Name) {
					part.Legend = append(part.Legend, series.Name)
				}
				part.HasPublished = part.HasPublished || series.Published
			}
			drawing, err := newLineChart(c, part.Legend)
			if err != nil {
				return err
			}
			part.Drawings = append(part.Drawings, drawing)
		}
		page.Parts = append(page.Parts, part)
	}
	return render(w, "paper", &page)
}
