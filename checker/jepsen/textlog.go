package jepsen

import (
	"regexp"
	"strings"
)

// logEvent finds where an event begins in a line: at a process that has a type
// after it, or at any number that Jepsen's logger of events wrote. The second
// keeps a garbled event from passing for one of the log's other lines.
var logEvent = regexp.MustCompile(`(?:^|\s)(\d+)\s+:(?i:invoke|ok|fail|info)\b|(?:^|jepsen\.(?:util|print):?\s+(?:-\s+)?)(\d+)(?:\s+:|\s+\S+\s+:|\s*$)`)

// readLog takes the lines that end in PROCESS :TYPE :F VALUE and perhaps an error.
func readLog(s *source, take sink) error {
	end, number := 0, 0
	for line := range strings.Lines(s.text) {
		end, number = end+len(line), number+1
		at := logEvent.FindStringSubmatchIndex(line)
		if at == nil {
			continue
		}
		text := strings.TrimSuffix(line[max(at[2], at[4]):], "\n")
		r := &ednReader{source: s, rest: text, end: end - len(line) + max(at[2], at[4]) + len(text)}
		s.eventStart = s.values
		event := value{kind: mapKind, items: make([]value, 0, 8)}
		for _, field := range []string{"process", "type", "f", "value"} {
			v, err := r.value(2)
			if err != nil {
				return err
			}
			event.items = append(event.items, value{kind: keywordKind, text: field}, v)
		}
		if err := take(number, event); err != nil {
			return err
		}
	}
	return nil
}
