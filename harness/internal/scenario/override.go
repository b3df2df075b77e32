package scenario

import (
	"encoding"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/suggest"
	"github.com/faultline/faultline/internal/tomlfile"
)

// Precedence orders the keys to Set, lowest first. A key that clears others comes before them.
func Precedence(key string) int {
	reversed := []string{"attack", "topology", "protocol"}
	return -slices.Index(reversed, strings.ToLower(key))
}

// Set replaces one key. Dots lead into tables, as in "machine.latency", and a key that
// no scenario has is a setting of the protocol. The value needs no quotes; a list or
// a table is written as in TOML.
func (s *Scenario) Set(key, value string) error {
	if value == "" {
		return errors.New("it needs a value")
	}
	path := strings.Split(strings.ToLower(key), ".")
	switch {
	case path[0] == "settings" && len(path) > 1:
		s.setSetting(key[len("settings."):], value)
		return nil
	case len(path) == 1 && !slices.Contains(keysOf(reflect.TypeFor[Scenario]()), path[0]):
		s.setSetting(key, value)
		return nil
	}
	switch path[0] {
	case "protocol":
		s.nameAfter(value)
	case "topology":
		s.Nodes = nil
		s.Members = nil
		s.Quorum = nil
	case "attack":
		s.Faults = nil
		s.Duration = nil
		s.Byzantine = nil
	case "faults":
		s.OptionalFaults = false
	}
	if err := s.setKey(path, value); err != nil {
		return err
	}
	if path[0] == "faults" && len(s.Faults) == 0 {
		return fmt.Errorf("it names no fault; for a run without any, write %s", NoFaults)
	}
	return nil
}

// nameAfter says in the name that the scenario has moved to a protocol, since "kauri" would be a false label for a run of scp.
func (s *Scenario) nameAfter(protocol string) {
	if s.Protocol != "" && !strings.EqualFold(s.Protocol, protocol) {
		s.Name += "-on-" + strings.ToLower(protocol)
	}
}

func (s *Scenario) setSetting(name, value string) {
	settings := plan.Settings{}
	maps.Copy(settings, s.Settings)
	settings[name] = plan.Setting(value)
	s.Settings = settings
}

func (s *Scenario) setKey(path []string, value string) error {
	field, err := findField(reflect.ValueOf(s), path)
	if err != nil {
		return err
	}
	field.SetZero()
	if strings.ContainsAny(value[:1], `[{"`) {
		return tomlfile.Decode([]byte(strings.Join(path, ".")+" = "+value), s)
	}
	return setText(allocated(field), value)
}

// findField follows a path of keys, and makes the tables on the way that are missing.
func findField(at reflect.Value, path []string) (reflect.Value, error) {
	for i, key := range path {
		table := allocated(at)
		keys := keysOf(table.Type())
		if len(keys) == 0 {
			return at, fmt.Errorf("%s has no keys of its own; set it whole", strings.Join(path[:i], "."))
		}
		index := slices.Index(keys, key)
		if index < 0 {
			return at, suggest.Unknown("key", key, keys)
		}
		at = table.Field(index)
	}
	return at, nil
}

// keysOf lists the TOML keys of a struct's fields, up to the first field that has none.
func keysOf(t reflect.Type) (keys []string) {
	if t.Kind() != reflect.Struct {
		return nil
	}
	for field := range t.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		if key == "" || key == "-" {
			break
		}
		keys = append(keys, key)
	}
	return keys
}

// allocated returns what a pointer points to, and any other value as it is.
func allocated(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Pointer && v.IsNil() {
		v.Set(reflect.New(v.Type().Elem()))
	}
	return reflect.Indirect(v)
}

func setText(field reflect.Value, text string) error {
	parser, parses := field.Addr().Interface().(encoding.TextUnmarshaler)
	switch {
	case parses:
		return parser.UnmarshalText([]byte(text))
	case field.Kind() == reflect.String:
		field.SetString(text)
	case field.Kind() == reflect.Int:
		n, err := strconv.Atoi(text)
		if err != nil {
			return fmt.Errorf("%q is not a whole number", text)
		}
		field.SetInt(int64(n))
	case field.Kind() == reflect.Bool:
		b, err := strconv.ParseBool(text)
		if err != nil {
			return fmt.Errorf("%q is neither true nor false", text)
		}
		field.SetBool(b)
	default:
		return errors.New("it takes a list in [ ] or a table in { }, written as in TOML")
	}
	return nil
}
