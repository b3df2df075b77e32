package known

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/faultline/faultline/internal/suggest"
	"github.com/faultline/faultline/internal/textfile"
)

const maxFileBytes = 1 << 20

// Names are those that entries may use. A misspelt one would match nothing for ever.
type Names struct {
	Protocols, Checkers, Faults []string
	// CheckSetting refuses a setting, or a value of it, that the protocol lacks. An empty protocol stands for any.
	CheckSetting func(protocol, name, value string) error
}

// Load reads a file with one entry a line.
func Load(path string, names Names) (List, error) {
	text, err := textfile.Load(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	var list List
	for i, line := range strings.Split(string(text), "\n") {
		// The spaces let a comment begin the line, or be empty.
		line, _, _ = strings.Cut(strings.Map(plainSpace, line)+" ", comment)
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") || slices.Contains(list.Lines(), line) {
			continue
		}
		entry, err := Parse(line)
		if err == nil {
			err = entry.checkNames(names)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: line %d: %w", path, i+1, err)
		}
		list = append(list, entry)
	}
	return list, nil
}

// plainSpace turns a tab into a space, and so too the no-break space of an entry that was copied from a page.
func plainSpace(r rune) rune {
	if unicode.IsSpace(r) {
		return ' '
	}
	return r
}

// Parse reads one entry.
func Parse(line string) (Entry, error) {
	entry := Entry{Line: line}
	head, _, _ := strings.Cut(line, " ")
	head, _, _ = strings.Cut(head, ":")
	if strings.Contains(head, "/") {
		entry.Protocol, line, _ = strings.Cut(line, "/")
	}
	// The space lets a mark at the end of the line count, so that what it lacks is reported.
	for i, part := range strings.Split(line+" ", leadsTo) {
		part, conditions, limited := strings.Cut(part+" ", onlyIn)
		pattern, err := parsePattern(part)
		if err == nil && limited {
			err = entry.addConditions(conditions)
		}
		if err != nil {
			return Entry{}, err
		}
		if i == 0 {
			entry.Bug = pattern
		} else {
			entry.Consequences = append(entry.Consequences, pattern)
		}
	}
	return entry, nil
}

func (e *Entry) addConditions(text string) error {
	words := strings.Fields(text)
	if len(words) == 0 {
		return errors.New(`no condition follows "@"; write SETTING=VALUE or fault=KIND`)
	}
	for _, word := range words {
		name, values, _ := strings.Cut(word, "=")
		c := Condition{Name: name, Values: strings.Split(values, "|")}
		if name == "" || slices.Contains(c.Values, "") {
			return fmt.Errorf(`%q is not a condition; write SETTING=VALUE or fault=KIND, with "|" between alternatives`, word)
		}
		e.Conditions = append(e.Conditions, c)
	}
	return nil
}

func parsePattern(part string) (Pattern, error) {
	part, text, narrowed := strings.Cut(part+" ", narrows)
	name, cause, hasCause := strings.Cut(part, ":")
	p := Pattern{Checker: strings.TrimSpace(name), Cause: normalize(cause), Text: strings.TrimSpace(text)}
	switch {
	case p.Checker == "":
		return p, errors.New(`a checker's name is missing; write CHECKER: CAUSE, such as "liveness: stall"`)
	case hasCause && p.Cause == "":
		return p, fmt.Errorf("no cause follows %q; for every cause of a checker, leave the colon out", p.Checker+":")
	case narrowed && p.Text == "":
		return p, errors.New(`no regular expression follows "~"`)
	}
	_, err := regexp.Compile(p.Text)
	return p, err
}

func (e *Entry) checkNames(names Names) error {
	if e.Protocol != "" && !slices.Contains(names.Protocols, e.Protocol) {
		return suggest.Unknown("protocol", e.Protocol, names.Protocols)
	}
	for _, p := range append([]Pattern{e.Bug}, e.Consequences...) {
		if !slices.Contains(names.Checkers, p.Checker) {
			return fmt.Errorf("%w; an entry reads [PROTOCOL/]CHECKER: CAUSE", suggest.Unknown("checker", p.Checker, names.Checkers))
		}
	}
	for _, c := range e.Conditions {
		for _, value := range c.Values {
			if c.Name != faultCondition {
				if err := names.CheckSetting(e.Protocol, c.Name, value); err != nil {
					return err
				}
			} else if !slices.Contains(names.Faults, value) {
				return suggest.Unknown("fault", value, names.Faults)
			}
		}
	}
	return nil
}
