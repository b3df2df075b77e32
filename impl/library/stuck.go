package library

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/bubble"
)

// A node that has decided nothing new for stuckAfter may be stuck. Its state then also says what it
// is doing, which tells one cause of a stall from another. That costs too much to do in every run.
const (
	stuckAfter = 10 * time.Second
	// Log lines are shown for longer, since a library may back off for about as long.
	shownFor   = 15 * time.Second
	shownLines = 8
)

// activity is what a life did last.
type activity struct {
	height    uint64
	decidedAt time.Duration
	// lines holds the newest log lines that differ, each with its steady time in At.
	lines []record.Event
}

func (a *activity) note(now time.Duration, effects []record.Event) {
	for _, e := range effects {
		switch {
		case e.Kind == record.Decide && e.Num > a.height:
			a.height, a.decidedAt = e.Num, now
		case e.Kind == record.Log:
			e.At = now
			a.lines = slices.DeleteFunc(a.lines, func(line record.Event) bool { return bytes.Equal(line.Data, e.Data) })
			a.lines = append(a.lines[max(0, len(a.lines)+1-shownLines):], e)
		}
	}
}

// describe must run in the node's bubble.
func (a *activity) describe(now time.Duration) string {
	if now-a.decidedAt < stuckAfter {
		return ""
	}
	text := "\ngoroutines: " + strings.Join(bubble.Waits(isPlumbing), ", ")
	for _, line := range a.lines {
		if now-line.At < shownFor {
			text += "\nlog: " + string(line.Data)
		}
	}
	return text
}

// isPlumbing is true of this package, the bubble's and the standard library's.
func isPlumbing(importPath string) bool {
	root, _, _ := strings.Cut(importPath, "/")
	own := []string{reflect.TypeFor[Host]().PkgPath(), reflect.TypeFor[bubble.Clock]().PkgPath()}
	return slices.Contains(own, importPath) || !strings.Contains(root, ".") && root != "main"
}
