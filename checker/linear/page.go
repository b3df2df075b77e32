package linear

import (
	"fmt"
	"html"
	"strings"
	"text/tabwriter"

	"github.com/anishathalye/porcupine"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/internal/plural"
)

// mostShown bounds the table and the page of a counterexample.
const mostShown = 100

// labels word the operations of a counterexample, as plain text.
type labels[Op any] struct {
	// label is written on an operation's bar, and timing shows under the pointer.
	label, timing func(Entry[Op]) string
	client        func(Entry[Op]) int
}

// violation completes the finding, with the counterexample as its evidence.
func (m *Model[State, Op]) violation(f finding.Finding, example History[Op], l labels[Op]) finding.Finding {
	f.Verdict = finding.Violation
	f.Detail = l.table(example)
	for _, e := range example {
		f.Operations = append(f.Operations, e.ID)
	}
	if len(example) <= mostShown {
		f.Page = func() (string, error) { return m.page(example, l) }
	}
	return f
}

func (l labels[Op]) table(example History[Op]) string {
	var text strings.Builder
	shown := example[max(0, len(example)-mostShown):]
	hidden := len(example) - len(shown)
	if hidden > 0 {
		fmt.Fprintf(&text, "(%s not shown)\n", plural.Of(hidden, "earlier operation"))
	}
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, e := range shown {
		_, _ = fmt.Fprintf(columns, "%s%s\t%s\n", l.label(e), e.Weakened.suffix(), l.timing(e)) // A Builder never fails to write.
	}
	_ = columns.Flush()
	return text.String()
}

// fitsNoOrder ends a sentence about one operation of a counterexample.
func fitsNoOrder[Op any](example History[Op]) string {
	if len(example) == 1 {
		return "which no other operation can explain"
	}
	return fmt.Sprintf("which fits no order of the %s around it", plural.Of(len(example)-1, "operation"))
}

// page draws porcupine's view of a counterexample, as far as a search gets within the default budget.
// It escapes every text, because porcupine inserts some of them as HTML.
func (m *Model[State, Op]) page(example History[Op], l labels[Op]) (string, error) {
	drawn := m.metered(len(example), &Budget{defaultBudget})
	drawn.DescribeOperation = func(input, _ any) string {
		e := input.(*Entry[Op])
		return html.EscapeString(l.label(*e) + e.Weakened.suffix())
	}
	drawn.DescribeOperationMetadata = func(text any) string { return html.EscapeString(text.(string)) }
	drawn.DescribeState = func(state any) string { return html.EscapeString(m.Show(state.(State))) }

	end := 0
	for _, e := range example {
		end = max(end, e.Call)
		if e.Return != Never {
			end = max(end, e.Return)
		}
	}
	operations := example.operations()
	lanes := map[int]int{}
	laneCount := 0
	for i, e := range example {
		client := l.client(e)
		_, hasLane := lanes[client]
		if !hasLane {
			lanes[client] = laneCount
			laneCount++
		}
		operations[i].ClientId = lanes[client]
		operations[i].Metadata = l.timing(e)
		if e.Return == Never {
			// Its bar runs to the edge, so the client's later operations need a new lane.
			operations[i].Return = int64(end) + 1
			delete(lanes, client)
		}
	}
	_, info := porcupine.CheckOperationsVerbose(drawn, operations, 0)
	var page strings.Builder
	err := porcupine.Visualize(drawn, info, &page)
	return drawWhenSized(page.String()), err
}

// drawWhenSized holds back the call that ends porcupine's script. A sandboxed frame may
// start before it has a size, and every label would then be measured as zero wide.
func drawWhenSized(page string) string {
	const call = "render(data)"
	at := strings.LastIndex(page, call)
	if at < 0 {
		return page
	}
	return page[:at] + ";(function draw() { document.body.offsetWidth ? " + call + " : setTimeout(draw, 20) })()" + page[at+len(call):]
}
