package jepsen

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	testBoundary = regexp.MustCompile(`jepsen\.core\W+(Running test|Run complete)`)
	nemesisEvent = regexp.MustCompile(`:nemesis\s+:info\s`)
)

// readLog takes the lines that end in PROCESS :TYPE :F VALUE and perhaps an error.
func readLog(s *source, take sink) error {
	var r ednReader
	var began bool
	// ended is the line of the first boundary between tests after an event.
	var ended int
	for ; s.has(0); s.line++ {
		line := withPlainSpaces(withoutColours(s.nextLine()))
		text := eventIn(line)
		switch {
		case text != "" && ended > 0:
			return secondTest(s.line, fmt.Sprintf("line %d ends the first", ended))
		case text != "":
			began = true
		case nemesisEvent.MatchString(line):
			// Its value may run over several lines, and is of no use.
			text = ":nemesis :info :fault nil"
		case began && ended == 0 && testBoundary.MatchString(line):
			ended = s.line
			continue
		default:
			continue
		}
		r.source = source{text: text, line: s.line}
		event, err := r.logEvent()
		if err != nil {
			return err
		}
		err = take(s.line, event)
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *ednReader) logEvent() (value, error) {
	r.beginEvent()
	for _, field := range [...]string{"process", "type", "f", "value"} {
		r.stack = append(r.stack, keyword(field))
		err := r.value(2)
		if err != nil {
			return value{}, err
		}
	}
	rest := strings.TrimSpace(r.text[r.at:])
	if rest != "" {
		r.stack = append(r.stack, keyword("error"), value{kind: stringKind, text: rest})
	}
	return value{kind: mapKind, items: r.stack}, nil
}

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// withoutColours repairs a log that was saved from a terminal.
func withoutColours(line string) string {
	if !strings.Contains(line, "\x1b") {
		return line
	}
	return colourCode.ReplaceAllString(line, "")
}

// withPlainSpaces repairs a log that was copied from a page, whose events would be passed over. Strings stay as they are.
func withPlainSpaces(line string) string {
	const noBreakSpace = "\u00a0"
	head, _, _ := strings.Cut(line, `"`)
	return strings.Replace(line, noBreakSpace, " ", strings.Count(head, noBreakSpace))
}

var (
	loggerOfEvents = regexp.MustCompile(`^$|jepsen\.(util|print):?\s+(-\s+)?$`)
	garbledEvent   = regexp.MustCompile(`^(\s+:|\s+\S+\s+:|\s*$)`)
)

// eventIn returns the line from where its event begins, if it has one: at a process
// that has a type after it, or at any number that Jepsen's logger of events wrote.
// The second keeps a garbled event from passing for one of the log's other lines.
func eventIn(line string) string {
	for rest := line; rest != ""; {
		word, after := cutWord(rest)
		if word != "" && !strings.ContainsFunc(word, func(c rune) bool { return c < '0' || c > '9' }) {
			at := len(line) - len(after) - len(word)
			if startsWithType(after) || garbledEvent.MatchString(after) && loggerOfEvents.MatchString(line[max(0, at-longestLogger):at]) {
				return line[at:]
			}
		}
		rest = after
	}
	return ""
}

// longestLogger is as much as loggerOfEvents is shown, which keeps a long line linear.
const longestLogger = 200

func startsWithType(text string) bool {
	word, _ := cutWord(text)
	name, isKeyword := strings.CutPrefix(strings.TrimRight(word, ","), ":")
	return isKeyword && slices.Contains(stages, strings.ToLower(name))
}

func cutWord(text string) (word, rest string) {
	text = strings.TrimLeft(text, " \t")
	end := 0
	for end < len(text) && text[end] != ' ' && text[end] != '\t' {
		end++
	}
	return text[:end], text[end:]
}
