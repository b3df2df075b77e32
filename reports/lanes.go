package reports

import (
	"cmp"
	"html/template"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

const (
	maxLanes = 50
	// maxMarks is shared among the lanes, for each kind of mark.
	maxMarks = 7000
	// marksKept on each side of the violation escape thinning.
	marksKept = 15
)

// lane is the life of one node.
type lane struct {
	actor
	Plot template.HTML
	// Heights pairs microseconds with heights, for the cursor. Thinned says that some are missing.
	Heights [][2]uint64
	Thinned bool
}

// mark is a commit or a view change and its number, or an outage and its end.
type mark struct {
	at, until time.Duration
	value     uint64
	// rival marks a commit off the first branch of a fork.
	rival bool
}

type laneMarks struct {
	commits, views, outages []mark
	view                    uint64
	down, hasView           bool
}

func isViewPoint(e *record.Event) bool {
	return e.Kind == record.Point && (string(e.Data) == "view" || string(e.Data) == "ballot")
}

func (m *laneMarks) add(e *record.Event, end time.Duration) {
	switch {
	case e.Kind == record.Down && !m.down:
		m.outages, m.down = append(m.outages, mark{at: e.At, until: end}), true
	case e.Kind == record.Boot && m.down:
		m.outages[len(m.outages)-1].until, m.down = e.At, false
	case isViewPoint(e):
		// Ballots count afresh in each slot, so only a rise is a change.
		if m.hasView && e.Num > m.view {
			m.views = append(m.views, mark{at: e.At, value: e.Num})
		}
		m.view, m.hasView = e.Num, true
	}
}

func (t *timeline) addLanes(s *scene) error {
	nodes, cut := first(s.mostTelling(), maxLanes, "nodes' lanes")
	t.noteCut(cut)
	slices.Sort(nodes)
	shown, marks := plan.SetOf(nodes...), make([]laneMarks, len(s.Plan.Nodes))
	for i := range s.Trace {
		if e := &s.Trace[i]; shown.Has(e.Actor) {
			marks[e.Actor].add(e, t.Span)
		}
	}
	branch := s.firstBranch()
	var rivals plan.Set
	for i := range s.Decisions {
		if d := &s.Decisions[i]; shown.Has(d.Node) {
			if id, decided := branch[d.Height]; decided && id != d.ID {
				rivals.Add(d.Node)
			}
			marks[d.Node].commits = append(marks[d.Node].commits, mark{at: d.At, value: d.Height, rival: rivals.Has(d.Node)})
		}
	}
	t.Forked = rivals.Len() > 0
	lost := 0
	for _, id := range nodes {
		all, most := &marks[id], maxMarks/len(nodes)
		kept := laneMarks{commits: t.thin(s, all.commits, most), views: t.thin(s, all.views, most), outages: t.thin(s, all.outages, most/2)}
		lost += kept.missing(all)
		l := lane{actor: s.actor(id), Heights: make([][2]uint64, len(kept.commits)), Thinned: len(kept.commits) < len(all.commits)}
		for i, m := range kept.commits {
			l.Heights[i] = [2]uint64{uint64(m.at.Microseconds()), m.value}
		}
		var err error
		if l.Plot, err = kept.draw(t.Span); err != nil {
			return err
		}
		t.Lanes = append(t.Lanes, l)
	}
	if lost > 0 {
		t.noteCut("Where marks crowd, the lanes leave out " + count(lost) + " of them, but none next to a violation.")
	}
	return nil
}

func (m *laneMarks) missing(all *laneMarks) int {
	return len(all.commits) - len(m.commits) + len(all.views) - len(m.views) + len(all.outages) - len(m.outages)
}

// thin drops marks by time and not by count, so that stalls stay visible.
func (t *timeline) thin(s *scene, marks []mark, most int) []mark {
	if len(marks) <= most {
		return marks
	}
	centre, _ := slices.BinarySearchFunc(marks, s.at, func(m mark, at time.Duration) int { return cmp.Compare(m.at, at) })
	gap := t.Span/time.Duration(most) + 1
	var kept []mark
	for i, m := range marks {
		near := s.located && i >= centre-marksKept && i < centre+marksKept
		if near || i == len(marks)-1 || marks[i+1].at/gap > m.at/gap {
			kept = append(kept, m)
		}
	}
	return kept
}

func (m *laneMarks) draw(span time.Duration) (template.HTML, error) {
	p := plot{span: span}
	outages, commits, rivals, views := p.layer("down"), p.layer("commit"), p.layer("rival"), p.layer("view")
	for _, outage := range m.outages {
		outages.box(outage.at, outage.until, 0.1, 0.9)
	}
	for _, commit := range m.commits {
		if commit.rival {
			rivals.tick(commit.at, 0.15, 0.85)
		} else {
			commits.tick(commit.at, 0.15, 0.6)
		}
	}
	for _, view := range m.views {
		views.tick(view.at, 0.8, 0.8)
	}
	return p.svg()
}
