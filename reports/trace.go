package reports

import (
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

const (
	eventsBefore = 400
	eventsAfter  = 100
)

// traceWindow is every event around the violation, with nothing left out between them.
type traceWindow struct {
	Rows  []eventRow
	Total int
}

type eventRow struct {
	Place             int
	At                time.Duration
	Actor, Kind, Text string
	Fault             plan.FaultID
	Key               bool
}

func newTraceWindow(s *scene) *traceWindow {
	if !s.located {
		return nil
	}
	window := &traceWindow{Total: len(s.Trace)}
	for i := max(0, s.place-eventsBefore); i < min(len(s.Trace), s.place+eventsAfter+1); i++ {
		row := s.eventRow(i)
		if e := &s.Trace[i]; e.Kind.IsMessage() {
			row.Text = s.route(e) + "  " + row.Text
		}
		window.Rows = append(window.Rows, row)
	}
	return window
}

func (s *scene) eventRow(place int) eventRow {
	e := &s.Trace[place]
	return eventRow{
		Place: place, At: e.At, Actor: s.name(e.Actor), Kind: e.Kind.String(), Text: clip(e.Describe(s.Plan, s.describe), maxLine),
		Fault: e.Fault, Key: s.isKey(place) || place == s.place,
	}
}

func (s *scene) route(message *record.Event) string {
	from, to := message.Ends()
	return s.name(from) + " → " + s.name(to)
}
