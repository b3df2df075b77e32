package jepsen

import (
	"io"

	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/finding"
)

// Further lists the violations of a file after the first, which the model's Check gave. It reads the file
// again for each, and takes the last answer of each earlier counterexample for an :info.
func (m *Model) Further(file io.ReadSeeker, ops finding.Ops, first Result, o linear.Options) []finding.Finding {
	forgiven := map[completion]bool{}
	last := first
	return linear.Further(ops.OK+ops.Failed+ops.Unknown, o, func() (finding.Finding, bool) {
		culprit, found := lastAnswer(last.Counterexample)
		if !found || forgiven[culprit] {
			return finding.Finding{}, false
		}
		forgiven[culprit] = true
		var err error
		last, err = m.judgeWithout(file, forgiven, o)
		if err != nil {
			return finding.Finding{Verdict: finding.Error, Cause: "error", Summary: "The search for other violations failed: " + err.Error() + "."}, true
		}
		return last.Finding, true
	})
}

// completion names an event by its line and its index, since neither need be unique alone.
type completion struct {
	line  int
	index int64
}

func lastAnswer(example []Operation) (last completion, found bool) {
	for _, o := range example {
		if o.Type != "info" && o.Index != nil && (!found || *o.Index > last.index) {
			last = completion{o.LastLine, *o.Index}
			found = true
		}
	}
	return last, found
}

func (m *Model) judgeWithout(file io.ReadSeeker, forgiven map[completion]bool, o linear.Options) (Result, error) {
	_, err := file.Seek(0, io.SeekStart)
	if err != nil {
		return Result{}, err
	}
	h, err := m.read(file, forgiven)
	if err != nil {
		return Result{}, err
	}
	return h.judge(o)
}
