package agent

import (
	"bytes"
	"fmt"

	"github.com/faultline/faultline/docker/internal/control"
)

// excerpt keeps both ends of a child's output: Go names a fatal error first, and most programs last.
type excerpt struct {
	head, tail []byte
	cut        bool
}

func (e *excerpt) Write(b []byte) (int, error) {
	const each = 8 << 10
	room := min(len(b), each-len(e.head))
	e.head, e.tail = append(e.head, b[:room]...), append(e.tail, b[room:]...)
	if extra := len(e.tail) - each; extra > 0 {
		e.tail, e.cut = e.tail[extra:], true
	}
	return len(b), nil
}

func (e *excerpt) bytes() []byte {
	if e.cut {
		return append(append(e.head, "\n[...]\n"...), e.tail...)
	}
	return append(e.head, e.tail...)
}

// lines reports the first lines that a server prints. The last are in its Exit.
type lines struct {
	report   func(control.Report)
	open     []byte
	reported int
}

func (l *lines) Write(b []byte) (int, error) {
	const mostLines, longestLine = 2000, 500
	for piece := range bytes.Lines(b) {
		if l.reported > mostLines {
			break
		}
		piece, ended := bytes.CutSuffix(piece, []byte("\n"))
		if l.open = append(l.open, piece[:min(len(piece), longestLine-len(l.open))]...); !ended || len(l.open) == 0 {
			continue
		}
		if l.reported++; l.reported > mostLines {
			l.open = fmt.Appendf(nil, "[this process's output after %d lines is left out]", mostLines)
		}
		l.report(control.Report{Line: l.open})
		l.open = nil
	}
	return len(b), nil
}
