package jepsen

import (
	"io"

	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/plural"
)

// History is a file that has been read and understood.
type History struct {
	// Ops counts its operations.
	Ops   finding.Ops
	judge judge
}

// Result is the verdict on a history.
type Result struct {
	finding.Finding
	// Counterexample holds the operations that show a violation.
	Counterexample []Operation
}

// nothingRead is the cause of an inconclusive history whose writes no read could show.
const nothingRead = "nothing read"

// judge gives the verdict NotJudged where nothing was read.
type judge func(linear.Options) (Result, error)

// recorder keeps what a model needs of each event. Operations are numbered from 0, as they are invoked.
type recorder interface {
	invoke(e *event) error
	// couldComplete tells apart the operations that one process runs at once.
	couldComplete(id int, e *event) bool
	complete(id int, e *event) error
	// abandon takes an :info, which gives no outcome.
	abandon(id int, e *event) error
	finish(calls []call, exported bool) (judge, error)
}

// Read reads a history in any of the formats. A file with no operation is an error.
func (m *Model) Read(r io.Reader) (*History, error) { return m.read(r, nil) }

func (m *Model) read(r io.Reader, forgiven map[completion]bool) (*History, error) {
	p := newPairing(m)
	p.forgiven = forgiven
	err := readEvents(r, p.take)
	switch {
	case err != nil:
		return nil, err
	case len(p.calls) == 0 && p.nemesisEvents > 0:
		return nil, malformed(1, "no operation of a client follows; the file holds only %s of the nemesis", plural.Of(p.nemesisEvents, "event"))
	case len(p.calls) == 0:
		return nil, malformed(1, "no operation was recognised in the file; a history begins with an EDN map or a JSON object "+
			`that has a process, a type and an f, or is a log with lines that end like "3 :invoke :write 4"`)
	}
	h := &History{}
	for i := range p.calls {
		switch p.calls[i].outcome {
		case record.OK:
			h.Ops.OK++
		case record.Failed:
			h.Ops.Failed++
		case record.Unknown:
			h.Ops.Unknown++
		}
	}
	h.judge, err = p.recorder.finish(p.calls, p.exported)
	return h, err
}

// Check judges the history. An error says that its model cannot, and names a line.
func (h *History) Check(o linear.Options) (Result, error) {
	result, err := h.judge(o)
	switch {
	case h.Ops.OK+h.Ops.Failed == 0:
		result.Verdict = finding.Inconclusive
		result.Cause = "no outcome"
		result.Summary = "No operation has a known outcome, so the history shows nothing."
	case result.Verdict == finding.NotJudged:
		result.Verdict = finding.Inconclusive
		result.Cause = nothingRead
		result.Summary = "No read succeeded, so the history does not show what became of any write."
	}
	return result, err
}
