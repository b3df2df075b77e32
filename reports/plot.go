package reports

import (
	"errors"
	"fmt"
	"html/template"
	"strings"
	"time"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// plotSide is the width and the height of every plot; the page stretches it.
// vgsvg prints five digits, so whole numbers below this lose nothing.
const plotSide = 100_000

// plot is an SVG drawing over the run's time, in layers that the style sheet colours.
// It holds no text, which zooming would stretch. That lets it use gonum's canvas
// alone, without the root package and the fonts that it parses at every start.
type plot struct {
	span   time.Duration
	layers []*layer
}

type layer struct {
	plot  *plot
	class string
	path  vg.Path
}

func (p *plot) layer(class string) *layer {
	l := &layer{plot: p, class: class}
	p.layers = append(p.layers, l)
	return l
}

// point places a time and a height between 0 and 1.
func (l *layer) point(at time.Duration, y float64) vg.Point {
	whole := func(share float64) vg.Length { return vg.Length(int(min(max(share*plotSide, 0), plotSide-1))) }
	return vg.Point{X: whole(float64(at) / float64(l.plot.span)), Y: whole(y)}
}

func (l *layer) tick(at time.Duration, bottom, top float64) {
	l.path.Move(l.point(at, bottom))
	l.path.Line(l.point(at, top))
}

func (l *layer) box(from, to time.Duration, bottom, top float64) {
	if top > bottom {
		l.path = append(l.path, vg.Rectangle{Min: l.point(from, bottom), Max: l.point(to, top)}.Path()...)
	}
}

// level draws a flat line, joined to the one before it if that ends where it starts.
func (l *layer) level(from, to time.Duration, y float64) {
	start := l.point(from, y)
	if n := len(l.path); n > 0 && l.path[n-1].Pos.X == start.X {
		l.path.Line(start)
	} else {
		l.path.Move(start)
	}
	l.path.Line(l.point(to, y))
}

// svg is safe as markup: it holds only numbers and this package's class names.
func (p *plot) svg() (template.HTML, error) {
	var out strings.Builder
	fmt.Fprintf(&out, `<svg viewBox="0 0 %d %d" preserveAspectRatio="none" aria-hidden="true">`, plotSide, plotSide)
	for _, l := range p.layers {
		if len(l.path) == 0 {
			continue
		}
		// A plain black fill is the one thing that vgsvg writes with no style of its own.
		canvas := vgsvg.New(plotSide, plotSide)
		canvas.Fill(l.path)
		var document strings.Builder
		if _, err := canvas.WriteTo(&document); err != nil {
			return "", err
		}
		_, group, found := strings.Cut(document.String(), "<g ")
		if !found {
			return "", errors.New("vgsvg drew no group")
		}
		fmt.Fprintf(&out, `<g class="%s" %s`, l.class, strings.TrimSuffix(group, "</svg>\n"))
	}
	return template.HTML(out.String() + "</svg>"), nil
}
