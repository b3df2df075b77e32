package checker

import (
	"bytes"
	"fmt"
	"iter"

	"github.com/google/go-cmp/cmp"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/internal/plural"
)

// Agreement demands that honest nodes decide the same at each height.
var Agreement = Checker{Name: "agreement", Needs: plan.Log, Check: checkAgreement, Violations: forks}

func checkAgreement(rec *record.Record) finding.Finding {
	var lowest, second *record.Decision
	decisions := 0
	heights := 0
	for first, d := range withFirstOfHeight(rec) {
		decisions++
		if first == d {
			heights++
		} else if differ(first, d) && (lowest == nil || d.Height < lowest.Height) {
			lowest = first
			second = d
		}
	}
	switch {
	case decisions == 0:
		return NotJudged("No honest node decided anything.")
	case decisions == heights:
		return NotJudged("No height was decided by more than one honest node.")
	case lowest == nil:
		return Passed("%d decisions of honest nodes agree over %s.", decisions, plural.Of(heights, "height"))
	}
	return fork(rec, lowest, second)
}

// forks lists each place at which a node leaves the first decisions, though it had agreed with its last one.
func forks(rec *record.Record) (all []finding.Finding) {
	astray := make([]bool, len(rec.Plan.Nodes))
	for first, d := range withFirstOfHeight(rec) {
		if first == d {
			continue
		}
		if differ(first, d) && !astray[d.Node] {
			all = append(all, fork(rec, first, d))
		}
		astray[d.Node] = differ(first, d)
	}
	return all
}

// withFirstOfHeight yields, for each honest decision, the first honest one of its height and then itself.
func withFirstOfHeight(rec *record.Record) iter.Seq2[*record.Decision, *record.Decision] {
	return func(yield func(first, d *record.Decision) bool) {
		earliest := make(map[uint64]*record.Decision, len(rec.Decisions)/len(rec.Plan.Nodes))
		for i := range rec.Decisions {
			d := &rec.Decisions[i]
			if !rec.Honest(d.Node) {
				continue
			}
			if earliest[d.Height] == nil {
				earliest[d.Height] = d
			}
			if !yield(earliest[d.Height], d) {
				return
			}
		}
	}
}

func differ(a, b *record.Decision) bool { return a.ID != b.ID || !bytes.Equal(a.Batch, b.Batch) }

func fork(rec *record.Record, first, second *record.Decision) finding.Finding {
	a, b := rec.Plan.Name(first.Node), rec.Plan.Name(second.Node)
	return finding.Finding{
		Verdict: finding.Violation, Cause: "fork", Nodes: []plan.ID{first.Node, second.Node},
		Height: first.Height, At: second.At, Events: []int{first.Event, second.Event},
		Summary: fmt.Sprintf("The log forked at height %d: %s decided %s, but %s decided %s.", first.Height, a, label(first), b, label(second)),
		Detail:  fmt.Sprintf("- %s\n+ %s\n%s", a, b, cmp.Diff(show(first, rec.Guarantee.Log), show(second, rec.Guarantee.Log))),
	}
}

// label names an entry by its ID or, where the protocol gives none, by its bytes.
func label(d *record.Decision) string {
	if d.ID == (record.Hash{}) {
		return fmt.Sprintf("%#.60q", d.Batch)
	}
	return d.ID.String()
}

// decided is a decision in the form that makes a readable diff.
type decided struct {
	Height     uint64
	ID, Parent string
	Commands   []string
}

func show(d *record.Decision, log record.LogKind) decided {
	shown := decided{Height: d.Height, ID: d.ID.String(), Parent: d.Parent.String()}
	if !log.HoldsCommands() {
		shown.Commands = []string{string(d.Batch)}
		return shown
	}
	for c, err := range command.Batch(d.Batch).All() {
		if err != nil {
			shown.Commands = append(shown.Commands, err.Error())
		} else {
			shown.Commands = append(shown.Commands, c.String())
		}
	}
	return shown
}
