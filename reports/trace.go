package reports

import (
	"fmt"
	"strconv"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/wire"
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
		if e := &s.Trace[i]; isMessage(e) {
			from, to := ends(e)
			row.Text = s.name(from) + " → " + s.name(to) + "  " + row.Text
		}
		window.Rows = append(window.Rows, row)
	}
	return window
}

func (s *scene) eventRow(place int) eventRow {
	e := &s.Trace[place]
	return eventRow{
		Place: place, At: e.At, Actor: s.name(e.Actor), Kind: e.Kind.String(), Text: clip(s.word(e), maxLine),
		Fault: e.Fault, Key: s.isKey(place) || place == s.place,
	}
}

func isMessage(e *record.Event) bool {
	return e.Kind == record.Send || e.Kind == record.Receive || e.Kind == record.Drop
}

// ends returns a message's sender and addressee.
func ends(e *record.Event) (from, to plan.ID) {
	if e.Kind == record.Receive {
		return e.Peer, e.Actor
	}
	return e.Actor, e.Peer
}

// word renders an event's Num and Data. Index has already refused those that do not decode.
func (s *scene) word(e *record.Event) string {
	switch e.Kind {
	case record.Send, record.Receive, record.Drop:
		return s.describe(*e)
	case record.Decide:
		entry, _ := record.DecodeEntry(*e)
		return fmt.Sprintf("height %d: %v on %v", entry.Height, entry.ID, entry.Parent)
	case record.Invoke:
		r := wire.NewReader(e.Data)
		return fmt.Sprintf("#%d %v", e.Num, record.ReadOp(&r))
	case record.Complete:
		result, answeredBy, _ := record.DecodeCompletion(e.Data)
		if len(answeredBy) == 0 {
			return fmt.Sprintf("#%d %v", e.Num, result)
		}
		return fmt.Sprintf("#%d %v, answered by %s", e.Num, result, s.names(answeredBy))
	case record.Point, record.Tally:
		return fmt.Sprintf("%s %d", e.Data, e.Num)
	case record.Log, record.Dump, record.Panic, record.SetTrap:
		return string(e.Data)
	case record.Read, record.Write:
		return fmt.Sprintf("key %#x, %s", e.Num, plural(len(e.Data), "byte"))
	case record.Wake, record.SetTimer:
		return "timer " + strconv.FormatUint(e.Num, 10)
	case record.Boot:
		return "after " + plural(e.Num, "earlier start")
	case record.Down:
		return fmt.Sprintf("%d%% of unsynced writes survive", e.Num)
	case record.Synced:
		return plural(e.Num, "write")
	case record.Activate:
		return map[uint64]string{0: "ends", 1: "begins"}[e.Num]
	case record.Lag:
		return time.Duration(e.Num).String()
	default:
		return ""
	}
}
