package reports

import (
	"io"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/record"
)

// Input is all that a run report is drawn from.
type Input struct {
	// Record must be indexed. It is nil for a run that failed before it had one.
	Record *record.Record
	Run    finding.Run
	// Describe decodes the Data of a Send, Receive or Drop into one line.
	Describe func(e record.Event) string
}

type runPage struct {
	Run     *finding.Run
	Control string
}

// WriteRun writes the report of one run as a single page that needs no network.
func WriteRun(w io.Writer, in Input) error {
	return render(w, "run", &runPage{Run: &in.Run, Control: control(&in.Run)})
}
