package reports

import (
	"cmp"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

const (
	maxNodeRows = 50
	// maxMarks is shared among the rows, for each kind of mark.
	maxMarks = 7000
	// marksKept on each side of the violation escape thinning.
	marksKept = 15
)

// nodeRow is one node's row of the timeline.
type nodeRow struct {
	actor
	Plot *plot
	// Heights pairs microseconds with heights, for the cursor. Thinned says that some are missing.
	Heights [][2]uint64
	Thinned bool
}

// mark is a commit or a view change and its number, or an outage and its end.
type mark struct {
	at, until time.Duration
	value     uint64
	// otherBranch marks a commit off the first branch of a fork.
	otherBranch bool
}

type nodeMarks struct {
	commits, views, outages []mark
	view                    uint64
	down, hasView           bool
}

func isViewPoint(e *record.Event) bool {
	return e.Kind == record.Point && (string(e.Data) == "view" || string(e.Data) == "ballot")
}

// isNewLeader holds only for a server. A step function may name a leader in every round.
func (r *runData) isNewLeader(e *record.Event) bool {
	return r.Guarantee.Polled && e.Kind == record.Point && string(e.Data) == "leader"
}

func (m *nodeMarks) add(r *runData, e *record.Event, end time.Duration) {
	switch {
	case r.isNewLeader(e):
		m.views = append(m.views, mark{at: e.At, value: e.Num})
	case e.Kind == record.Down && !m.down:
		m.outages = append(m.outages, mark{at: e.At, until: end})
		m.down = true
	case e.Kind == record.Boot && m.down:
		m.outages[len(m.outages)-1].until = e.At
		m.down = false
	case isViewPoint(e):
		// Ballots count from the start in each slot, so only a rise is a change.
		if m.hasView && e.Num > m.view {
			m.views = append(m.views, mark{at: e.At, value: e.Num})
		}
		m.view = e.Num
		m.hasView = true
	}
}

func (t *timeline) addNodeRows(r *runData) {
	nodes, cut := truncate(r.nodesByRelevance(), maxNodeRows, "nodes' rows")
	t.noteCut(cut)
	slices.Sort(nodes)
	marks := t.collectMarks(r, plan.SetOf(nodes...))
	leftOut := 0
	for _, id := range nodes {
		all := &marks[id]
		most := maxMarks / len(nodes)
		kept := nodeMarks{
			commits: t.thin(r, all.commits, most),
			views:   t.thin(r, all.views, most),
			outages: t.thin(r, all.outages, most/2),
		}
		leftOut += all.count() - kept.count()
		row := nodeRow{
			actor:   r.actor(id),
			Plot:    kept.draw(t.Span),
			Heights: make([][2]uint64, len(kept.commits)),
			Thinned: len(kept.commits) < len(all.commits),
		}
		for i, m := range kept.commits {
			row.Heights[i] = [2]uint64{uint64(m.at.Microseconds()), m.value}
		}
		t.NodeRows = append(t.NodeRows, row)
	}
	if leftOut > 0 {
		t.noteCut("Where marks would overlap, the rows leave out " + count(leftOut) + " of them, but none next to a violation.")
	}
}

// collectMarks returns the marks of the shown nodes, by ID.
func (t *timeline) collectMarks(r *runData, shown plan.Set) []nodeMarks {
	marks := make([]nodeMarks, len(r.Plan.Nodes))
	for i := range r.Trace {
		e := &r.Trace[i]
		if shown.Has(e.Actor) {
			marks[e.Actor].add(r, e, t.Span)
		}
	}
	branch := r.firstBranch()
	var forked plan.Set
	for i := range r.Decisions {
		d := &r.Decisions[i]
		if !shown.Has(d.Node) {
			continue
		}
		id, decided := branch[d.Height]
		if decided && id != d.ID {
			forked.Add(d.Node)
		}
		commit := mark{at: d.At, value: d.Height, otherBranch: forked.Has(d.Node)}
		marks[d.Node].commits = append(marks[d.Node].commits, commit)
	}
	t.Forked = forked.Len() > 0
	return marks
}

func (m *nodeMarks) count() int { return len(m.commits) + len(m.views) + len(m.outages) }

// thin drops marks by time and not by count, so that stalls stay visible.
func (t *timeline) thin(r *runData, marks []mark, most int) []mark {
	if len(marks) <= most {
		return marks
	}
	centre, _ := slices.BinarySearchFunc(marks, r.at, func(m mark, at time.Duration) int { return cmp.Compare(m.at, at) })
	gap := t.Span/time.Duration(most) + 1
	var kept []mark
	for i, m := range marks {
		near := r.located && i >= centre-marksKept && i < centre+marksKept
		if near || i == len(marks)-1 || marks[i+1].at/gap > m.at/gap {
			kept = append(kept, m)
		}
	}
	return kept
}

func (m *nodeMarks) draw(span time.Duration) *plot {
	p := &plot{span: span}
	outages := p.layer("down")
	commits := p.layer("commit")
	otherBranch := p.layer("other-branch")
	views := p.layer("view")
	for _, outage := range m.outages {
		outages.box(outage.at, outage.until, 0.1, 0.9)
	}
	for _, commit := range m.commits {
		if commit.otherBranch {
			otherBranch.tick(commit.at, 0.15, 0.85)
		} else {
			commits.tick(commit.at, 0.15, 0.6)
		}
	}
	for _, view := range m.views {
		views.tick(view.at, 0.8, 0.8)
	}
	return p
}
