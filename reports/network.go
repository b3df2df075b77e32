package reports

import (
	"strings"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

const maxNetworkNodes = 32

// network is the protocol's tree or graph at one moment, with the faults' effects marked on it.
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
	position
	Label, Note, Faults, Unreachable string
	Down                             bool
	Height                           uint64
}

type edge struct {
	From, To position
	// Arrow says that the link has a direction, and Cut names the directions that are cut.
	Arrow bool
	Cut   string
}

func newNetwork(r *runData, structure func(*record.Record, int) *record.Structure) *network {
	if structure == nil || len(r.Trace) == 0 {
		return nil
	}
	view := &network{When: "at the violation", At: r.at}
	place := r.place
	if !r.located {
		view.When = "when most faults were in force"
		view.At = r.timeOfMostFaults()
		place = r.placeAt(view.At)
		if len(r.Faults) == 0 {
			view.When = "at the end"
		}
	}
	shape := structure(r.Record, place)
	if shape == nil {
		return nil
	}
	view.Title = clip(shape.Title, maxLine)
	view.Legend = clip(shape.Legend, maxSentence)
	shown := r.drawnMembers(shape)
	_, view.Cut = truncate(shape.Links, shown.Len(), "nodes")
	var positions map[plan.ID]position
	if shape.Tree {
		positions, view.Width, view.Height = layOutTree(shape.Links, shown)
	} else {
		positions, view.Width, view.Height = layOutRing(shown)
	}
	state := r.stateAt(place, view.At)
	for _, id := range plan.FirstN(len(r.Plan.Nodes)).IDs() {
		if !shown.Has(r.Plan.Identity(id)) {
			continue
		}
		n := state.describe(r, id)
		view.Rows = append(view.Rows, n)
		if shown.Has(id) {
			n.position = positions[id]
			n.Note = clip(shape.Notes[id], maxLine)
			view.Nodes = append(view.Nodes, n)
		}
	}
	view.addEdges(r, shape, shown, positions, state)
	return view
}

func (view *network) addEdges(r *runData, shape *record.Structure, shown plan.Set, positions map[plan.ID]position, state *clusterState) {
	for from := range shown.All() {
		for to := range shape.Links[from].Intersect(shown).All() {
			mutual := shape.Links[to].Has(from)
			if mutual && to <= from {
				continue
			}
			var cuts []string
			for _, link := range [][2]plan.ID{{from, to}, {to, from}} {
				if state.cut[link[0]].Has(link[1]) || state.someRounds[link[0]].Has(link[1]) {
					cuts = append(cuts, r.name(link[0])+" → "+r.name(link[1]))
				}
			}
			e := edge{Arrow: !mutual && !shape.Tree, Cut: strings.Join(cuts, " and ")}
			e.From = positions[from].towards(positions[to])
			e.To = positions[to].towards(positions[from])
			view.Edges = append(view.Edges, e)
		}
	}
}

// drawnMembers keeps the most relevant members, and in a tree all that lie above them.
func (r *runData) drawnMembers(shape *record.Structure) (shown plan.Set) {
	parents := map[plan.ID]plan.ID{}
	for parent := 0; shape.Tree && parent < len(shape.Links); parent++ {
		for child := range shape.Links[parent].All() {
			parents[child] = plan.ID(parent)
		}
	}
	for _, id := range r.nodesByRelevance() {
		more := shown.Clone()
		for id, found := r.Plan.Identity(id), true; found && !more.Has(id); id, found = parents[id] {
			more.Add(id)
		}
		if more.Len() <= maxNetworkNodes {
			shown = more
		}
	}
	return shown
}
