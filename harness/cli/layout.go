package cli

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/faultline/faultline/internal/plaintext"
)

// wrapWords sets the words after the head, and breaks lines between them to fit a width. Zero is no limit.
func wrapWords(head string, words []string, width int) string {
	indent := utf8.RuneCountInString(head)
	text := head
	column := indent
	for _, word := range words {
		word = plaintext.Line(word)
		length := 1 + utf8.RuneCountInString(word)
		if width > 0 && column > indent && column+length > width {
			text += "\n" + strings.Repeat(" ", indent)
			column = indent
		}
		text += " " + word
		column += length
	}
	return text
}

// table is rows of cells, of which the first holds the headings.
type table [][]string

// fit aligns the columns. Those that pass the width go below their row, each with its heading. Zero is no limit.
func (t table) fit(width int) block {
	columns := len(t[0])
	tooWide := func(line string) bool { return utf8.RuneCountInString(line) > width }
	for width > 0 && columns > 1 && slices.ContainsFunc(t.align(columns), tooWide) {
		columns--
	}
	var lines []string
	for i, line := range t.align(columns) {
		lines = append(lines, line)
		var rest []string
		for j, cell := range t[i] {
			if i > 0 && j >= columns && cell != "" {
				rest = append(rest, strings.ToLower(t[0][j])+": "+cell)
			}
		}
		if len(rest) > 0 {
			lines = append(lines, wrapWords(" ", strings.Fields(strings.Join(rest, "; ")), width))
		}
	}
	return block(strings.Join(lines, "\n"))
}

// align returns a line for each row, of its first so many cells.
func (t table) align(columns int) []string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range t {
		cells := make([]string, columns)
		for i := range cells {
			cells[i] = plaintext.Line(row[i])
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	_ = w.Flush() // A builder takes all.
	return strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n")
}
