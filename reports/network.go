package reports

import (
	"strings"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

const maxNetworkNodes = 32

// network is the protocol's tree or graph at one moment, with the damage marked on it.
type network struct {
	Title, Legend, When string
	At                  time.Duration
	Width, Height       int
	// Nodes holds those in the drawing, and Rows their twins too.
	Nodes []*networkNode
	Rows  []*networkNode
	Edges []edge
	Cut   string
}

type networkNode struct {
	actor
	spot
	Label, Note, Faults, Unreachable string
	Down                             bool
	Height                           uint64
}

type edge struct {
	From, To spot
	// Arrow says that the link has a direction, and Cut words the directions that are cut.
	Arrow bool
	Cut   string
}

func newNetwork(s *scene, structure func(*record.Record, int) *record.Structure) *network {
	if structure == nil || len(s.Trace) == 0 {
		return nil
	}
	view := &network{When: "at the violation", At: s.at}
	place := s.place
	if !s.located {
		view.When, view.At = "when most faults were in force", s.worstMoment()
		if place = s.placeAt(view.At); len(s.Faults) == 0 {
			view.When = "at the end"
		}
	}
	shape := structure(s.Record, place)
	if shape == nil {
		return nil
	}
	view.Title, view.Legend = clip(shape.Title, maxLine), clip(shape.Legend, maxSentence)
	shown := s.drawnMembers(shape)
	_, view.Cut = first(shape.Links, shown.Len(), "nodes")
	var spots map[plan.ID]spot
	if shape.Tree {
		spots, view.Width, view.Height = layOutTree(shape.Links, shown)
	} else {
		spots, view.Width, view.Height = layOutRing(shown)
	}
	damage := s.damageAt(place, view.At)
	for _, id := range plan.FirstN(len(s.Plan.Nodes)).IDs() {
		if !shown.Has(s.Plan.Identity(id)) {
			continue
		}
		n := damage.describe(s, id)
		if view.Rows = append(view.Rows, n); shown.Has(id) {
			n.spot, n.Note = spots[id], clip(shape.Notes[id], maxLine)
			view.Nodes = append(view.Nodes, n)
		}
	}
	view.addEdges(s, shape, shown, spots, damage)
	return view
}

func (view *network) addEdges(s *scene, shape *record.Structure, shown plan.Set, spots map[plan.ID]spot, d *damage) {
	for from := range shown.All() {
		for to := range shape.Links[from].Intersect(shown).All() {
			mutual := shape.Links[to].Has(from)
			if mutual && to <= from {
				continue
			}
			var cuts []string
			for _, link := range [][2]plan.ID{{from, to}, {to, from}} {
				if d.cut[link[0]].Has(link[1]) || d.someRounds[link[0]].Has(link[1]) {
					cuts = append(cuts, s.name(link[0])+" → "+s.name(link[1]))
				}
			}
			e := edge{Arrow: !mutual && !shape.Tree, Cut: strings.Join(cuts, " and ")}
			e.From, e.To = spots[from].towards(spots[to]), spots[to].towards(spots[from])
			view.Edges = append(view.Edges, e)
		}
	}
}

// drawnMembers keeps the most telling members, and in a tree all that lie above them.
func (s *scene) drawnMembers(shape *record.Structure) (shown plan.Set) {
	parents := map[plan.ID]plan.ID{}
	for parent := 0; shape.Tree && parent < len(shape.Links); parent++ {
		for child := range shape.Links[parent].All() {
			parents[child] = plan.ID(parent)
		}
	}
	for _, id := range s.mostTelling() {
		more := shown.Clone()
		for id, found := s.Plan.Identity(id), true; found && !more.Has(id); id, found = parents[id] {
			more.Add(id)
		}
		if more.Len() <= maxNetworkNodes {
			shown = more
		}
	}
	return shown
}
