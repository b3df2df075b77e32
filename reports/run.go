package reports

import (
	"fmt"
	"io"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

const (
	maxPlan     = 200 << 10
	maxCheckers = 100
)

// Input is all that a run report is drawn from.
type Input struct {
	// Record must be indexed. It is nil for a run that failed before it had one.
	Record *record.Record
	Run    finding.Run
	// Describe decodes the Data of a Send, Receive or Drop into one line.
	Describe func(e record.Event) string
	// Structure, if not nil, gives the protocol's tree or graph at a place in the trace.
	Structure func(rec *record.Record, place int) *record.Structure
	// Shrunk, if not nil, is a smaller plan that fails in the same way. Run.Shrunk is its folder.
	Shrunk *plan.Plan
	// Files are the paths, from the report, of the nodes' logs and data folders.
	Files []string
}

// runPage holds the views of a run. The page leaves out those that are empty.
type runPage struct {
	Run      *finding.Run
	Summary  summary
	Timeline *timeline
	Evidence evidence
	Network  *network
	Shrunk   *shrunk
	Sequence *sequence
	Trace    *traceWindow
	Faults   *faultTable
	Checkers checkerTable
	Nodes    *nodeTexts
	Plan     string
	Files    []string
}

type checkerTable struct {
	Rows []finding.Finding
	Cut  string
}

// WriteRun writes the report of one run as a single page that needs no network.
func WriteRun(w io.Writer, in Input) error {
	page := runPage{Run: &in.Run, Files: in.Files, Summary: newSummary(&in.Run), Checkers: newCheckerTable(&in.Run)}
	if in.Record != nil {
		if err := page.addRecord(in); err != nil {
			return fmt.Errorf("report of %s: %w", in.Run.Scenario, err)
		}
	}
	return render(w, "run", &page)
}

func (p *runPage) addRecord(in Input) error {
	data, err := newRunData(in)
	if err != nil {
		return err
	}
	planFile, err := plan.Marshal(data.Plan)
	if err != nil {
		return err
	}
	p.Plan = clip(string(planFile), maxPlan)
	p.Shrunk, err = newShrunk(in.Shrunk, &in.Run)
	if err != nil {
		return err
	}
	p.Summary.Facts = newFacts(data, in.Run.Findings)
	p.Summary.NoLog = data.Guarantee.Log == record.NoLog
	p.Network = newNetwork(data, in.Structure)
	p.Evidence = newEvidence(data, in.Run.Findings)
	p.Sequence = newSequence(data, in.Run.Replay != "")
	p.Trace = newTraceWindow(data)
	p.Faults = newFaultTable(data)
	p.Nodes = newNodeTexts(data)
	p.Timeline = newTimeline(data)
	return nil
}

func newCheckerTable(run *finding.Run) checkerTable {
	var table checkerTable
	table.Rows, table.Cut = truncate(run.AllFindings(), maxCheckers, "verdicts")
	for i := range table.Rows {
		table.Rows[i].Summary = clip(table.Rows[i].Summary, maxSentence)
	}
	return table
}
