package cli

import (
	"fmt"
	"strings"

	"github.com/faultline/faultline/checker/quorums"
)

// text words the answer for a person.
func (q *quorumAnswer) text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s: %s\n", printable(q.File), q.Summary)
	if q.Assumption != "" {
		fmt.Fprintf(&out, "Note: %s.\n", q.Assumption)
	}
	if q.InQuorum < q.Nodes {
		fmt.Fprintf(&out, "%d of its %d nodes are in no quorum: their quorum sets are unknown, or cannot be met.\n", q.Nodes-q.InQuorum, q.Nodes)
	}
	if q.InQuorum == 0 {
		return out.String()
	}
	unit := map[quorums.Unit]string{quorums.ByNode: "node", quorums.ByOrg: "organisation"}[q.By]
	for _, side := range q.Disjoint {
		listNames(&out, "Disjoint quorum", "node", side)
	}
	listNames(&out, "Top tier", unit, q.TopTier)
	listNames(&out, "Smallest blocking set, whose loss halts the network", unit, q.Blocking)
	if q.Splittable != nil && !*q.Splittable {
		out.WriteString("\nThere is no splitting set: whoever lies, the rest of the core cannot fork.\n")
	} else {
		listNames(&out, "Smallest splitting set, whose lies can fork the core", unit, q.Splitting)
	}
	listNames(&out, "Faulty", "node", q.Faulty)
	listNames(&out, "Intact, and so sure of progress", "node", q.Intact)
	listNames(&out, "Befouled, and so may get stuck", "node", q.Befouled)
	listNames(&out, "Still intertwined, and so sure to agree", "node", q.Intertwined)
	for _, side := range q.Fork {
		listNames(&out, "One side of a fork that the faulty nodes can cause", "node", side)
	}
	if q.Unfinished != "" {
		fmt.Fprintf(&out, "\nThe rest is inconclusive: %s. --time-budget gives it longer, and --only intersection asks less.\n", q.Unfinished)
	}
	return out.String()
}

// listNames writes a heading and the names, wrapped. Nil stands for no answer, and writes nothing.
func listNames(out *strings.Builder, heading, unit string, names []string) {
	const width = 100
	if names == nil {
		return
	}
	if len(names) != 1 {
		unit += "s"
	}
	fmt.Fprintf(out, "\n%s: %d %s", heading, len(names), unit)
	column := width
	for _, name := range names {
		if name = printable(name); column+len(name) >= width {
			out.WriteString("\n ")
			column = 1
		}
		out.WriteString(" " + name)
		column += 1 + len(name)
	}
	out.WriteString("\n")
}
