package linear

import (
	"html"
	"strings"

	"github.com/anishathalye/porcupine"
)

// captions are the plain texts of a page.
type captions[State comparable, Op any] struct {
	// label is written on an operation's bar, and tooltip shows under the pointer.
	label, tooltip func(entry[Op]) string
	state          func(State) string
	client         func(Op) int
}

// page draws porcupine's view of a counterexample, whose search is known to end.
// It escapes every text, because porcupine inserts some of them as HTML.
func (m model[State, Op]) page(example history[Op], c captions[State, Op]) (string, error) {
	drawn := m.metered(len(example), &budget{never})
	drawn.DescribeOperation = func(input, _ any) string { return html.EscapeString(c.label(*input.(*entry[Op]))) }
	drawn.DescribeOperationMetadata = func(text any) string { return html.EscapeString(text.(string)) }
	drawn.DescribeState = func(state any) string { return html.EscapeString(c.state(state.(State))) }

	end := 0
	for _, e := range example {
		if end = max(end, e.call); e.ret != never {
			end = max(end, e.ret)
		}
	}
	operations, lanes, laneCount := example.operations(), map[int]int{}, 0
	for i, e := range example {
		client := c.client(e.op)
		if _, ok := lanes[client]; !ok {
			lanes[client] = laneCount
			laneCount++
		}
		operations[i].ClientId, operations[i].Metadata = lanes[client], c.tooltip(e)
		if e.ret == never {
			// Its bar runs to the edge, so the client's later operations need a new lane.
			operations[i].Return = int64(end) + 1
			delete(lanes, client)
		}
	}
	_, info := porcupine.CheckOperationsVerbose(drawn, operations, 0)
	var page strings.Builder
	err := porcupine.Visualize(drawn, info, &page)
	return page.String(), err
}
