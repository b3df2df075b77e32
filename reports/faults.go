package reports

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
)

const maxFaultRows = 200

type faultTable struct {
	Rows []faultRow
	Cut  string
}

type faultRow struct {
	ID                      plan.FaultID
	Kind, Summary, Evidence string
	Started                 bool
	Start, End              time.Duration
	// InForce and Relation set the fault against the violation's moment.
	InForce  bool
	Relation string
}

func newFaultTable(s *scene) *faultTable {
	if len(s.Faults) == 0 {
		return nil
	}
	var table faultTable
	table.Rows, table.Cut = first(faultsByRelevance(s), maxFaultRows, "faults")
	slices.SortFunc(table.Rows, func(a, b faultRow) int { return cmp.Compare(a.ID, b.ID) })
	return &table
}

// faultsByRelevance puts the faults in force at the violation first, then those
// that ended before it, the latest first, then the rest in the plan's order.
func faultsByRelevance(s *scene) []faultRow {
	rows := make([]faultRow, len(s.Faults))
	for i := range rows {
		rows[i] = newFaultRow(s, i)
	}
	distance := func(row faultRow) time.Duration {
		if !s.located || !row.Started || row.Start > s.at {
			return s.at + 1
		}
		return max(0, s.at-row.End)
	}
	slices.SortStableFunc(rows, func(a, b faultRow) int { return cmp.Compare(distance(a), distance(b)) })
	return rows
}

func newFaultRow(s *scene, i int) faultRow {
	f := &s.Faults[i]
	evidence := make([]string, len(f.Evidence))
	for j, e := range f.Evidence {
		evidence[j] = e.What + ": " + count(e.Count)
	}
	row := faultRow{
		ID: plan.FaultID(i + 1), Kind: clip(string(f.Kind), maxName), Summary: clip(f.Summary, maxLine),
		Evidence: clip(list(evidence), maxLine), Started: f.Started, Start: f.Start, End: f.End,
	}
	switch {
	case !s.located || !f.Started:
	case f.Start > s.at:
		row.Relation = "began later"
	case f.End < s.at:
		row.Relation = fmt.Sprintf("ended %s before", moment(s.at-f.End))
	default:
		row.InForce, row.Relation = true, "in force"
	}
	return row
}
