package library

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"reflect"
)

// This file finds what JSON would change without an error. A node would recover something
// other than it stored, and the checkers would blame its library.

// lostPart names the first part of a type that JSON does not bring back, or returns "".
func lostPart(t reflect.Type, seen map[reflect.Type]bool) string {
	pointer := reflect.PointerTo(t)
	if seen[t] || pointer.Implements(reflect.TypeFor[json.Unmarshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		return ""
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Interface:
		return "the type of what the interface " + t.String() + " holds"
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return lostPart(t.Elem(), seen)
	case reflect.Struct:
		return lostField(t, seen)
	default:
		return ""
	}
}

func lostField(t reflect.Type, seen map[reflect.Type]bool) string {
	// The unexported fields of a protocol buffer are its runtime's caches.
	_, isProtobuf := reflect.PointerTo(t).MethodByName("ProtoReflect")
	for field := range t.Fields() {
		stored := field.IsExported() || field.Anonymous && field.Type.Kind() == reflect.Struct
		if field.Tag.Get("json") == "-" || !stored && (isProtobuf || field.Type.Size() == 0) {
			continue
		}
		if !stored {
			return "the unexported field " + t.String() + "." + field.Name
		}
		part := lostPart(field.Type, seen)
		if part != "" {
			return part
		}
	}
	return ""
}

// encode refuses a string that is not UTF-8. Package json writes this escape only in place of such bytes.
func (c change[K, V]) encode() ([]byte, error) {
	escape := []byte(`\ufffd`)
	encoded, err := json.Marshal(c)
	if bytes.Contains(encoded, escape) && bytes.Contains(bytes.ReplaceAll(encoded, []byte(`\\`), nil), escape) {
		return nil, errors.New("JSON would change a string that is not UTF-8; use []byte, or hex for a key")
	}
	return encoded, err
}
