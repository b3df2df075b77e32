// Package tomlfile decodes the TOML that people write, with errors that name the line.
package tomlfile

import (
	"bytes"
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/faultline/faultline/internal/suggest"
)

// MaxSize is the largest file accepted, in bytes.
const MaxSize = 64 << 20

// Decode fills into from the file's bytes. An unknown key is an error, because
// a misspelt one would otherwise leave a run weaker than its author thinks.
func Decode[T any](file []byte, into *T) error {
	if len(file) > MaxSize {
		return fmt.Errorf("the file is larger than %d MiB", MaxSize>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	if err != nil {
		return err
	}
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(into)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		line, _ := first.Position()
		path := first.Key()
		return fmt.Errorf("line %d: %w", line, suggest.Unknown("key", path[len(path)-1], keysAt(reflect.TypeFor[T](), path[:len(path)-1])))
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		return fmt.Errorf("line %d: %s", line, inPlainWords(malformed))
	}
	var tree map[string]any
	if err = cmp.Or(err, toml.Unmarshal(text, &tree)); err != nil {
		return err
	}
	return refuseBareNumbers(reflect.TypeFor[T](), "", tree)
}

// refuseBareNumbers finds a number where the type wants a unit too. The decoder
// stores it past the type's own parser, so that 2 would mean two nanoseconds.
func refuseBareNumbers(t reflect.Type, key string, value any) (err error) {
	switch t = innermost(t); value := value.(type) {
	case int64:
		if parser, parses := reflect.New(t).Interface().(encoding.TextUnmarshaler); parses && t.Kind() != reflect.String {
			if err = parser.UnmarshalText(fmt.Append(nil, value)); err != nil {
				err = fmt.Errorf("%s: %w", key, err)
			}
		}
	case []any:
		for _, entry := range value {
			err = cmp.Or(err, refuseBareNumbers(t, key, entry))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if field := fieldType(t, key); field != nil {
				err = cmp.Or(err, refuseBareNumbers(field, key, value[key]))
			}
		}
	}
	return err
}

var wrongType = regexp.MustCompile(`cannot decode TOML (.+) into .*?\.(\w+) of type (.+)`)

func inPlainWords(err *toml.DecodeError) string {
	message := strings.TrimPrefix(err.Error(), "toml: ")
	if m := wrongType.FindStringSubmatch(message); m != nil {
		return fmt.Sprintf("%s cannot be a TOML %s; it takes %s", strings.ToLower(m[2]), m[1], strings.TrimLeft(m[3], "*"))
	}
	return message
}

// keysAt lists the keys of the table that the path leads to.
func keysAt(t reflect.Type, path []string) (keys []string) {
	if len(path) > 0 {
		if field := fieldType(t, path[0]); field != nil {
			return keysAt(field, path[1:])
		}
	}
	for key := range fields(t) {
		keys = append(keys, key)
	}
	return keys
}

func fieldType(t reflect.Type, wanted string) reflect.Type {
	for key, field := range fields(t) {
		if strings.EqualFold(key, wanted) {
			return field
		}
	}
	return nil
}

// fields yields the keys of a table, with their types.
func fields(t reflect.Type) iter.Seq2[string, reflect.Type] {
	return func(yield func(string, reflect.Type) bool) {
		if t = innermost(t); t.Kind() != reflect.Struct {
			return
		}
		for field := range t.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("toml"), ","); key != "" && key != "-" && !yield(key, field.Type) {
				return
			}
		}
	}
}

func innermost(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Slice || t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}
