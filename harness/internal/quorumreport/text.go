package quorumreport

import (
	"fmt"
	"strings"

	"github.com/faultline/faultline/checker/quorums"
	"github.com/faultline/faultline/internal/plaintext"
	"github.com/faultline/faultline/internal/plural"
)

// Text formats the report for a terminal. Wrap lays out a list of names.
func (r *Report) Text(wrap func(names []string) string) string {
	var out strings.Builder
	// Nil stands for no answer, and writes nothing.
	list := func(heading, unit string, names []string) {
		if names != nil {
			fmt.Fprintf(&out, "\n%s: %s\n", heading, plural.Of(len(names), unit))
		}
		if len(names) > 0 {
			fmt.Fprintln(&out, wrap(names))
		}
	}
	fmt.Fprintf(&out, "%s: %s\n", plaintext.Line(r.File), r.Summary)
	if r.Assumption != "" {
		fmt.Fprintf(&out, "Note: %s.\n", r.Assumption)
	}
	for _, warning := range r.Warnings {
		fmt.Fprintf(&out, "Warning: %s.\n", warning)
	}
	leftOut := r.Nodes - r.InQuorum
	if leftOut > 0 {
		fmt.Fprintf(&out, "%d of its %s %s in no quorum: their quorum sets are unknown or cannot be satisfied.\n",
			leftOut, plural.Of(r.Nodes, "node"), plural.Word(leftOut, "is", "are"))
	}
	if r.InQuorum == 0 {
		return out.String()
	}
	unit := "node"
	if r.By == quorums.ByOrg {
		unit = "organisation"
	}
	for _, side := range r.Disjoint {
		list("Disjoint quorum", "node", side)
	}
	list("Top tier", unit, r.TopTier)
	list("Smallest blocking set, whose loss halts the network", unit, r.Blocking)
	if r.Splittable != nil && !*r.Splittable {
		out.WriteString("\nThere is no splitting set: whichever nodes are Byzantine, the rest of the core cannot fork.\n")
	} else {
		list("Smallest splitting set, which can fork the core if it is Byzantine", unit, r.Splitting)
	}
	list("Faulty", "node", r.Faulty)
	list("Intact, and so sure of progress", "node", r.Intact)
	list("Befouled, and so may get stuck", "node", r.Befouled)
	list("Still intertwined, and so sure to agree", "node", r.Intertwined)
	for _, side := range r.Fork {
		list("One side of a fork that the faulty nodes can cause", "node", side)
	}
	if r.Unfinished != "" {
		fmt.Fprintf(&out, "\nThe rest is inconclusive: %s. --time-budget gives it longer, and --only intersection asks less.\n", r.Unfinished)
	}
	return out.String()
}
