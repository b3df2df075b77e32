package reports

import (
	"fmt"
	"html/template"
	"math"
	"slices"
	"strconv"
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

type axisTick struct {
	Label   string
	Percent float64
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

// scale runs from its first tick to its last.
type scale struct {
	ticks []float64
	log   bool
}

// newScale puts ticks at 1, 2 or 5 times a power of ten.
func newScale(values []float64, log bool) scale {
	if len(values) == 0 {
		return scale{ticks: []float64{0, 1}}
	}
	s, lowest, highest := scale{log: log}, slices.Min(values), slices.Max(values)
	// round returns the nth of 1, 2, 5, 10, 20 and so on, and near the n of the last that is not above v.
	round := func(n int) float64 {
		step := (n%3 + 3) % 3
		return [...]float64{1, 2, 5}[step] * math.Pow10((n-step)/3)
	}
	near := func(v float64) int {
		n := 3 * (int(math.Floor(math.Log10(v))) + 1)
		for round(n) > v {
			n--
		}
		return n
	}
	if log {
		for n := near(lowest); len(s.ticks) < 2 || round(n-1) < highest; n++ {
			s.ticks = append(s.ticks, round(n))
		}
		return s
	}
	const leastSteps = 4
	lowest = min(lowest, 0)
	step := round(near(max(highest-lowest, leastSteps) / leastSteps))
	for n := math.Floor(lowest / step); len(s.ticks) < 2 || (n-1)*step < highest; n++ {
		s.ticks = append(s.ticks, n*step)
	}
	return s
}

func (s scale) share(v float64) float64 {
	from, to := s.ticks[0], s.ticks[len(s.ticks)-1]
	if s.log {
		return math.Log(v/from) / math.Log(to/from)
	}
	return (v - from) / (to - from)
}

func (s scale) percent(v float64) float64 { return math.Round(10_000*s.share(v)) / 100 }

func (s scale) labels() (labels []axisTick) {
	for _, v := range s.ticks {
		label := strconv.FormatFloat(v, 'g', 6, 64)
		if v >= 1000 {
			label = strconv.FormatFloat(v/1000, 'g', 6, 64) + "k"
		}
		labels = append(labels, axisTick{Label: label, Percent: s.percent(v)})
	}
	return labels
}
