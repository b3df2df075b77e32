package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/faultline/faultline/internal/plaintext"
)

// prose is where text for people goes: under --json, off standard output.
func (a *app) prose() io.Writer {
	if a.json {
		return a.stderr
	}
	return a.stdout
}

// block is text whose line breaks are meant, such as a table.
type block string

// sayf prints a line for people. Each string and error among the arguments stays on that line, and a block may take several.
func (a *app) sayf(format string, args ...any) {
	for i, arg := range args {
		switch arg.(type) {
		case string, error:
			args[i] = plaintext.Line(fmt.Sprint(arg))
		}
	}
	a.clearStatus()
	fmt.Fprintln(a.prose(), plaintext.Lines(fmt.Sprintf(format, args...)))
}

func printJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return blameEnvironment(encoder.Encode(value))
}

// widthOf returns zero for anything but a terminal that can rewrite a line.
func widthOf(w io.Writer) (columns int) {
	if file, ok := w.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		columns, _, _ = term.GetSize(int(file.Fd())) // It fails, with zero, on a file or a pipe.
	}
	return max(columns, 0)
}

const eraseLine = "\r\x1b[K"

// showStatus cuts the line to the terminal's width, since one that wraps cannot be erased.
func (a *app) showStatus(line string) {
	fmt.Fprintf(a.stderr, "%s%.*s\r", eraseLine, max(widthOf(a.stderr)-1, 0), plaintext.Line(line))
	a.statusShown.Store(true)
}

func (a *app) clearStatus() {
	if a.statusShown.Swap(false) {
		fmt.Fprint(a.stderr, eraseLine)
	}
}

// indentRest indents all lines of a text but the first, so that none can pass for a line of Faultline's own.
func indentRest(text, indent string) block {
	// go-cmp puts no-break spaces into its diffs.
	text = strings.NewReplacer("\u00a0", " ", "\n", "\n"+indent).Replace(strings.TrimRight(text, "\n"))
	return block(plaintext.Lines(text))
}

// indented indents all lines of a text.
func indented(text, indent string) block { return block(indent) + indentRest(text, indent) }
