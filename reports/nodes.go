package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// The nodes on the page share the room for logs and for states evenly.
const (
	maxNodeTexts = 100
	logRoom      = 500 << 10
	stateRoom    = 300 << 10
	maxLogLine   = 4 << 10
	maxPanic     = 1 << 10
)

type nodeTexts struct {
	Nodes []nodeText
	Cut   string
}

type nodeText struct {
	actor
	Panic, State, Log, LogCut string
	Lines                     int
}

func newNodeTexts(s *scene) *nodeTexts {
	logs, states, panics := map[plan.ID][]int{}, map[plan.ID][]byte{}, map[plan.ID][]byte{}
	for i := range s.Trace {
		e := &s.Trace[i]
		if e.Kind == record.Log || e.Kind == record.Panic {
			logs[e.Actor] = append(logs[e.Actor], i)
		}
		if e.Kind == record.Dump {
			states[e.Actor] = e.Data
		}
		if e.Kind == record.Panic && panics[e.Actor] == nil {
			panics[e.Actor] = e.Data
		}
	}
	actors := s.mostTelling()
	for i := range s.Plan.Clients {
		actors = append(actors, plan.FirstClient+plan.ID(i))
	}
	actors = slices.DeleteFunc(actors, func(id plan.ID) bool {
		return len(logs[id]) == 0 && (id.IsClient() || len(states[id]) == 0)
	})
	if len(actors) == 0 {
		return nil
	}
	var view nodeTexts
	actors, view.Cut = first(actors, maxNodeTexts, "nodes")
	slices.Sort(actors)
	for _, id := range actors {
		text := nodeText{
			actor: s.actor(id), Lines: len(logs[id]),
			Panic: clip(string(panics[id]), maxPanic), State: clip(string(states[id]), stateRoom/len(actors)),
		}
		text.Log, text.LogCut = s.logAround(logs[id], logRoom/len(actors))
		view.Nodes = append(view.Nodes, text)
	}
	return &view
}

// logAround grows a window of lines from the violation, or from the end of the
// log, until the room is spent. It takes three earlier lines for each later one.
func (s *scene) logAround(places []int, room int) (log, cut string) {
	next := len(places)
	if s.located {
		next, _ = slices.BinarySearch(places, s.place+1)
	}
	var before, after []string
	for from, to := next, next; to-from < len(places) && room > 0; {
		if to < len(places) && (from == 0 || 3*len(after) <= len(before)) {
			after, to = append(after, s.logLine(places[to], &room)), to+1
		} else {
			before, from = append(before, s.logLine(places[from-1], &room)), from-1
		}
	}
	if kept := len(before) + len(after); kept < len(places) {
		cut = fmt.Sprintf("Only lines %s to %s of %s are shown.", count(next-len(before)+1), count(next+len(after)), count(len(places)))
	}
	slices.Reverse(before)
	return strings.Join(append(before, after...), "\n"), cut
}

func (s *scene) logLine(place int, room *int) string {
	e := &s.Trace[place]
	line := clip(strings.TrimRight(string(e.Data), "\n"), min(maxLogLine, max(*room, maxLine)))
	if e.Kind == record.Panic {
		line = "panic: " + line
	}
	line = fmt.Sprintf("%9s  %s", moment(e.At), line)
	_, size := fit(line, 2*maxLogLine)
	*room -= size + 1
	return line
}
