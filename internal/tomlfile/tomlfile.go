// Package tomlfile decodes the TOML that people write, with errors that name the line.
package tomlfile

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"regexp"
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
	text := transform.NewReader(bytes.NewReader(file), unicode.BOMOverride(transform.Nop))
	err := toml.NewDecoder(text).DisallowUnknownFields().Decode(into)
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
func keysAt(t reflect.Type, path []string) []string {
	for t.Kind() == reflect.Slice || t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	var keys []string
	for _, field := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		if len(path) > 0 && strings.EqualFold(key, path[0]) {
			return keysAt(field.Type, path[1:])
		}
		if key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}
