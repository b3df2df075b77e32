package reports

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	maxBands    = 200
	maxBandRows = 14
)

// timeline sets faults, nodes and clients against one axis of time.
type timeline struct {
	Span     time.Duration
	Markers  []marker
	BandRows []bandRow
	Lanes    []lane
	Load     *load
	// Forked says that some lane has a commit on a rival branch.
	Forked bool
	Cuts   []string
}

// marker is a moment that runs across every row.
type marker struct {
	Name string
	At   time.Duration
}

// bandRow holds faults of one kind that do not overlap.
type bandRow struct {
	Kind  string
	Bands []faultRow
}

func newTimeline(s *scene) (t *timeline, err error) {
	t = &timeline{Span: max(s.Ended, s.at, time.Millisecond)}
	if s.Healed > 0 {
		t.Markers = append(t.Markers, marker{"heal", s.Healed})
	}
	if s.located {
		t.Markers = append(t.Markers, marker{"violation", s.at})
	}
	t.addBands(s)
	if err := t.addLanes(s); err != nil {
		return nil, err
	}
	t.Load, err = newLoad(s.History, t.Span)
	return t, err
}

// Percent places a time on the axis.
func (t *timeline) Percent(at time.Duration) float64 {
	return math.Round(1e6*float64(at)/float64(t.Span)) / 1e4
}

func (t *timeline) noteCut(cut string) {
	if cut != "" {
		t.Cuts = append(t.Cuts, cut)
	}
}

func (t *timeline) addBands(s *scene) {
	started := slices.DeleteFunc(faultsByRelevance(s), func(f faultRow) bool { return !f.Started })
	drawn := 0
	for _, f := range started[:min(len(started), maxBands)] {
		overlaps := func(other faultRow) bool { return f.Start <= other.End && other.Start <= f.End }
		i := slices.IndexFunc(t.BandRows, func(row bandRow) bool {
			return row.Kind == f.Kind && !slices.ContainsFunc(row.Bands, overlaps)
		})
		if i < 0 && len(t.BandRows) < maxBandRows {
			i, t.BandRows = len(t.BandRows), append(t.BandRows, bandRow{Kind: f.Kind})
		}
		if i >= 0 {
			t.BandRows[i].Bands = append(t.BandRows[i].Bands, f)
			drawn++
		}
	}
	slices.SortStableFunc(t.BandRows, func(a, b bandRow) int { return cmp.Compare(a.Kind, b.Kind) })
	_, cut := first(started, drawn, "fault bands")
	t.noteCut(cut)
}
