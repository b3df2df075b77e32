package replay

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/zeebo/xxh3"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// Divergence is the first step in which this build differs from a record.
type Divergence struct {
	Actor plan.ID
	// Step is the place of the step's input in the recorded trace, and Input describes it.
	Step  int
	At    time.Duration
	Input string
	// Diff leads from what the record holds to what this build did.
	Diff string
}

// Finding describes the divergence. It says nothing about the protocol, and so is inconclusive.
func (d *Divergence) Finding(p *plan.Plan) finding.Finding {
	return finding.Finding{
		Checker: "replay", Verdict: finding.Inconclusive, Cause: "diverged", Nodes: []plan.ID{d.Actor}, At: d.At,
		Summary: fmt.Sprintf("The replay diverged at step %d, on %s at %v: %s.", d.Step, p.Name(d.Actor), d.At, d.Input),
		Detail:  "- recorded\n+ this build\n" + d.Diff,
	}
}

// Rerun is the divergence as a record keeps it. The divergence may be nil.
func (d *Divergence) Rerun() *record.Rerun {
	if d == nil {
		return new(record.Rerun)
	}
	return &record.Rerun{Step: d.Step, Input: d.Input, Diff: d.Diff}
}

// Compare returns where a fresh trace of the same plan first differs from the record's, or nil.
func (p *Player) Compare(fresh []record.Event) *Divergence {
	recorded := p.Record.Trace
	// The traces agree up to i and j, and the last step began at step and freshStep.
	var i, j, step, freshStep int
	for ; ; i, j = i+1, j+1 {
		i, j = skipRemarks(recorded, i), skipRemarks(fresh, j)
		if i == len(recorded) || j == len(fresh) || !sameEvent(recorded[i], fresh[j]) {
			break
		}
		if recorded[i].Kind.IsInput() {
			step, freshStep = i, j
		}
	}
	switch {
	case i == len(recorded) && j == len(fresh):
		return nil
	case len(recorded) == 0:
		return &Divergence{Input: "the record is empty"}
	case i < len(recorded) && j < len(fresh) && recorded[i].Kind.IsInput() && fresh[j].Kind.IsInput():
		step, freshStep = i, j
	}
	return p.differs(step, throughStep(recorded, step, i), throughStep(fresh, freshStep, j))
}

func skipRemarks(trace []record.Event, i int) int {
	for i < len(trace) && trace[i].Kind.IsRemark() {
		i++
	}
	return i
}

// throughStep returns the events from one place to the end of the step that holds another, remarks aside.
func throughStep(trace []record.Event, from, through int) []record.Event {
	end := min(through+1, len(trace))
	for end < len(trace) && !trace[end].Kind.IsInput() {
		end++
	}
	return slices.DeleteFunc(slices.Clone(trace[from:end]), func(e record.Event) bool { return e.Kind.IsRemark() })
}

func sameEvent(a, b record.Event) bool {
	return a.Kind == b.Kind && a.At == b.At && a.Actor == b.Actor && a.Peer == b.Peer &&
		a.Fault == b.Fault && a.Num == b.Num && bytes.Equal(a.Data, b.Data)
}

func (p *Player) differs(step int, want, got []record.Event) *Divergence {
	wantLines, gotLines := p.lines(want), p.lines(got)
	for i := range min(len(want), len(got)) {
		// A line leaves out some bytes, such as a signature's.
		if wantLines[i] == gotLines[i] && !sameEvent(want[i], got[i]) {
			wantLines[i] += fmt.Sprintf(" (bytes hash to %016x)", xxh3.Hash(want[i].Data))
			gotLines[i] += fmt.Sprintf(" (bytes hash to %016x)", xxh3.Hash(got[i].Data))
		}
	}
	return p.diverged(step, wantLines, gotLines)
}

func (p *Player) diverged(step int, want, got []string) *Divergence {
	in := &p.Record.Trace[step]
	// Left to itself, cmp would split long lines that differ in the middle.
	wholeLines := cmp.Comparer(func(a, b string) bool { return a == b })
	// One step may read a whole log, and the first differences tell the most.
	const maxLines = 60
	diff := strings.SplitAfterN(cmp.Diff(want, got, wholeLines), "\n", maxLines+1)
	if len(diff) > maxLines && diff[maxLines] != "" {
		diff[maxLines] = fmt.Sprintf("(%d more lines)\n", strings.Count(diff[maxLines], "\n"))
	}
	return &Divergence{Actor: in.Actor, Step: step, At: in.At, Input: p.describe(in), Diff: strings.Join(diff, "")}
}
