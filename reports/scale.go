package reports

import (
	"math"
	"slices"
	"strconv"
)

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

type axisTick struct {
	Label   string
	Percent float64
}

// roundUp returns the least of 1, 2, 5, 10, 20 and so on that is not below v.
func roundUp(v float64) float64 {
	for power := 1.0; ; power *= 10 {
		for _, digit := range []float64{1, 2, 5} {
			if digit*power >= v {
				return digit * power
			}
		}
	}
}
