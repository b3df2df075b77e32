package checker

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/plural"
)

// describeWait words the wait of clients that missed the deadline, by what the history shows of them since the heal.
func describeWait(rec *record.Record, clients []plan.ID, deadline time.Duration) string {
	since := deadline - rec.Guarantee.Within
	var waited []string
	othersAnswered := 0
	for _, client := range clients {
		if !answeredInTime(rec, client, deadline) {
			waited = append(waited, rec.Plan.Name(client))
		}
	}
	for i := range rec.History {
		op := &rec.History[i]
		if op.Result.Outcome != record.Unknown && op.End > since && op.End <= deadline {
			othersAnswered++
		}
	}
	text := fmt.Sprintf("After the heal at %v, %s got no answer from %v to %v", Round(rec.Healed), strings.Join(waited, ", "), Round(since), Round(deadline))
	if othersAnswered > 0 {
		text += fmt.Sprintf(", while other clients got %s", plural.Of(othersAnswered, "answer"))
	}
	// The wait that is judged begins at the heal, but its cause lies where the answers stopped.
	last := rec.LastAnswer(deadline)
	if last > 0 && last < rec.Healed {
		text += fmt.Sprintf(". No client had been answered since %v", Round(last))
	}
	return text + "." + lastComplaint(rec, clients)
}

// answeredInTime reports whether the client got an answer within the bound before the deadline.
func answeredInTime(rec *record.Record, client plan.ID, deadline time.Duration) bool {
	return slices.ContainsFunc(rec.History, func(op record.Operation) bool {
		return op.Client == client && op.Result.Outcome != record.Unknown && op.End > deadline-rec.Guarantee.Within && op.End <= deadline
	})
}

// lastComplaint gives the reason for which one of the clients was stuck when the run ended, where the runtime knows it.
func lastComplaint(rec *record.Record, clients []plan.ID) string {
	for _, e := range rec.Each(record.Dump) {
		if rec.Guarantee.Polled && slices.Contains(clients, e.Actor) {
			return fmt.Sprintf(" In the end %s.", strings.TrimPrefix(string(e.Data), "client: "))
		}
	}
	return ""
}

// describeRelapse names a lagging node that had once reported the height it now lacks. The timeline shows
// that commit, so "had not caught up" alone would contradict it. It is empty if there is no such node.
func describeRelapse(rec *record.Record, lagging []plan.ID, heights []uint64, target uint64) string {
	for i := range rec.Decisions {
		d := &rec.Decisions[i]
		if d.Height >= target && d.At <= rec.Healed && slices.Contains(lagging, d.Node) {
			return fmt.Sprintf("%s held height %d at %v, but since its restart has shown none above %d.", rec.Plan.Name(d.Node), d.Height, Round(d.At), heights[d.Node])
		}
	}
	return ""
}
