package reports

import (
	"fmt"
	"html/template"
	"slices"
	"time"

	"github.com/faultline/faultline/internal/figure"
)

// lineChart is a plot with its text laid over it, in percent of its sides.
type lineChart struct {
	figure.Chart
	SVG            template.HTML
	XTicks, YTicks []axisTick
	Dots           []chartDot
}

type chartDot struct {
	Class, Title string
	X, Y         float64
}

// newLineChart colours each series by the place of its name in the legend.
func newLineChart(c figure.Chart, legend []string) (lineChart, error) {
	var xs, ys []float64
	drawable := func(p figure.Point) bool { return (!c.X.Log || p.X > 0) && (!c.Y.Log || p.Y > 0) }
	for _, series := range c.Series {
		for _, p := range series.Points {
			if drawable(p) {
				xs, ys = append(xs, p.X), append(ys, p.Y)
			}
		}
	}
	x, y := newScale(xs, c.X.Log), newScale(ys, c.Y.Log)
	drawn := lineChart{Chart: c, XTicks: x.labels(), YTicks: y.labels()}
	// A plot runs over time; with this span a share of it is a share of the width.
	canvas := plot{span: plotSide}
	across := func(share float64) time.Duration { return time.Duration(share * plotSide) }
	grid := canvas.layer("grid")
	for _, v := range x.ticks {
		grid.tick(across(x.share(v)), 0, 1)
	}
	for _, v := range y.ticks {
		grid.level(0, plotSide, y.share(v))
	}
	for _, series := range c.Series {
		class, origin := fmt.Sprint("series", slices.Index(legend, series.Name)), "simulated"
		if series.Published {
			class, origin = class+" published", "published"
		}
		line := canvas.layer(class)
		for _, p := range series.Points {
			if !drawable(p) {
				continue
			}
			if at := line.point(across(x.share(p.X)), y.share(p.Y)); len(line.path) == 0 {
				line.path.Move(at)
			} else {
				line.path.Line(at)
			}
			drawn.Dots = append(drawn.Dots, chartDot{
				Class: class, X: x.percent(p.X), Y: y.percent(p.Y),
				Title: fmt.Sprintf("%s, %s: %.0f %s at %.0f %s", series.Name, origin, p.Y, c.Y.Label, p.X, c.X.Label),
			})
		}
	}
	var err error
	drawn.SVG, err = canvas.svg()
	return drawn, err
}
