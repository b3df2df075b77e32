package replay

import (
	"context"
	"slices"
)

// FatalSteps returns the places of the inputs on which a node's whole process died, in order.
// Verify leaves them out, since they would end this process too.
func (p *Player) FatalSteps() []int {
	var places []int
	for _, steps := range p.journals() {
		for _, s := range steps {
			if s.fatal {
				places = append(places, s.place)
			}
		}
	}
	slices.Sort(places)
	return places
}

// TakeFatalStep replays a node up to and including one of the FatalSteps.
// It returns only if this process survives, which is a divergence.
func (p *Player) TakeFatalStep(ctx context.Context, place int) (*Divergence, error) {
	_, divergence, err := p.State(ctx, p.Record.Trace[place].Actor, place)
	return divergence, err
}

// DiedOtherwise is the divergence of a fatal step that ended the process with another cause.
func (p *Player) DiedOtherwise(place int, cause string) *Divergence {
	return p.diverged(place, []string{p.CauseOfDeath(place)}, []string{cause})
}

// CauseOfDeath is what the record says of one of the FatalSteps.
func (p *Player) CauseOfDeath(place int) string {
	steps := p.journals()[p.Record.Trace[place].Actor]
	i := slices.IndexFunc(steps, func(s step) bool { return s.place == place })
	return string(p.Record.Trace[steps[i].end()-1].Data)
}
