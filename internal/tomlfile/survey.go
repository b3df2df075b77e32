package tomlfile

import (
	"bytes"
	"encoding"
	"fmt"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/faultline/faultline/internal/suggest"
	"github.com/faultline/faultline/internal/textfile"
)

// The decoder's time grows with the keys times the tables, and the parser's memory with the separators.
const (
	mostDepth      = 32
	mostKeys       = 5000
	mostTables     = 50_000
	mostSeparators = 5_000_000
)

// surveyor walks a file before the decoder does, for what that would let through or be slow to refuse.
type surveyor struct {
	parser       unstable.Parser
	keys, tables int
	// offset is that of the last key.
	offset int
}

// place is a path of keys. The entries of a list share theirs.
type place struct {
	// holds is nil where any keys and values will do.
	holds reflect.Type
	below map[string]*place
	// entry counts the tables that began here.
	entry int
	// spelling is how the key was last written, in that entry of the table above.
	spelling  string
	spelledIn int
}

// survey leaves errors of syntax to the decoder.
func survey(text []byte, into reflect.Type) (err error) {
	if bytes.Count(text, []byte(","))+bytes.Count(text, []byte(".")) > mostSeparators {
		return fmt.Errorf("the file holds more than %d commas and dots", mostSeparators)
	}
	s, root := new(surveyor), &place{holds: into}
	table, depth := root, 0
	for s.parser.Reset(text); err == nil && s.parser.NextExpression(); {
		if e := s.parser.Expression(); e.Kind == unstable.KeyValue {
			err = s.value(table, depth, e)
		} else if table, depth, err = s.follow(root, 0, e); err == nil {
			err = s.begin(table)
		}
	}
	if err != nil {
		return fmt.Errorf("line %d: %w", textfile.Line(text, s.offset), err)
	}
	return nil
}

func (s *surveyor) begin(table *place) error {
	table.entry++
	if s.tables++; s.tables > mostTables {
		return fmt.Errorf("the file holds more than %d tables", mostTables)
	}
	return nil
}

var errTooDeep = fmt.Errorf("keys and values are nested more than %d deep", mostDepth)

// follow goes down the parts of a dotted key.
func (s *surveyor) follow(at *place, depth int, keyed *unstable.Node) (_ *place, _ int, err error) {
	for parts := keyed.Key(); err == nil && parts.Next(); depth++ {
		if s.offset = int(parts.Node().Raw.Offset); depth >= mostDepth {
			return nil, 0, errTooDeep
		}
		at, err = s.enter(at, string(parts.Node().Data))
	}
	return at, depth, err
}

func (s *surveyor) enter(table *place, key string) (*place, error) {
	name := key
	if table.hasFields() {
		name = strings.ToLower(key)
	}
	at := table.below[name]
	if at == nil {
		holds, err := table.typeOf(key)
		if err != nil {
			return nil, err
		}
		if s.keys++; s.keys > mostKeys {
			return nil, fmt.Errorf("the file holds more than %d different keys", mostKeys)
		}
		if at = (&place{holds: holds}); table.below == nil {
			table.below = map[string]*place{}
		}
		table.below[name] = at
	} else if at.spelling != key && (at.spelledIn == table.entry || at.entry > 0) {
		// The decoder would keep only the last value, or only the last run of a list's tables.
		return nil, fmt.Errorf("%s is also written %s, which is the same key; spell it one way, and give each value once", key, at.spelling)
	}
	at.spelling, at.spelledIn = key, table.entry
	return at, nil
}

func (s *surveyor) value(at *place, depth int, v *unstable.Node) (err error) {
	switch {
	case depth > mostDepth:
		return errTooDeep
	case v.Kind == unstable.KeyValue:
		if at, depth, err = s.follow(at, depth, v); err != nil {
			return err
		}
		return s.value(at, depth, v.Value())
	case v.Kind == unstable.Integer:
		return at.checkNumber(v.Data)
	case v.Kind == unstable.InlineTable:
		err = s.begin(at)
	}
	for entries := v.Children(); err == nil && entries.Next(); {
		err = s.value(at, depth+1, entries.Node())
	}
	return err
}

func (p *place) hasFields() bool { return p.holds != nil && p.holds.Kind() == reflect.Struct }

// typeOf returns what a key of this table holds, past any list or pointer.
func (p *place) typeOf(key string) (reflect.Type, error) {
	if !p.hasFields() {
		return nil, nil
	}
	var known []string
	for field := range p.holds.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		if name == "" || name == "-" {
			continue
		}
		if known = append(known, name); name == strings.ToLower(key) {
			t := field.Type
			for t.Kind() == reflect.Slice || t.Kind() == reflect.Pointer {
				t = t.Elem()
			}
			return t, nil
		}
	}
	return nil, suggest.Unknown("key", key, known)
}

// checkNumber refuses a number where the type wants a unit too. The decoder
// stores it past the type's own parser, so that 2 would mean two nanoseconds.
func (p *place) checkNumber(number []byte) error {
	if p.holds == nil || p.holds.Kind() == reflect.String {
		return nil
	}
	if parser, parses := reflect.New(p.holds).Interface().(encoding.TextUnmarshaler); parses {
		if err := parser.UnmarshalText(number); err != nil {
			return fmt.Errorf("%s: %w", p.spelling, err)
		}
	}
	return nil
}
