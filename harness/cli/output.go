package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// prose is where text for people goes: under --json, off standard output.
func (a *app) prose() io.Writer {
	if a.json {
		return a.stderr
	}
	return a.stdout
}

func (a *app) sayf(format string, args ...any) {
	a.clearStatus()
	fmt.Fprintf(a.prose(), format+"\n", args...)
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
	fmt.Fprintf(a.stderr, "%s%.*s\r", eraseLine, max(widthOf(a.stderr)-1, 0), printable(line))
	a.statusShown.Store(true)
}

func (a *app) clearStatus() {
	if a.statusShown.Swap(false) {
		fmt.Fprint(a.stderr, eraseLine)
	}
}

// printable keeps a name from a file from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return '?'
		}
		return r
	}, strings.ReplaceAll(text, "\t", "  "))
}

// printableBlock indents lines of preformatted text.
func printableBlock(text string) string {
	// go-cmp strews no-break spaces over its diffs.
	return "  " + printable(strings.NewReplacer("\u00a0", " ", "\n", "\n  ").Replace(strings.TrimRight(text, "\n")))
}
