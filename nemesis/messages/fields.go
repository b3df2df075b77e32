package messages

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/faultline/faultline/internal/unexported"
)

// field is one part of a decoded message, at any depth.
type field struct {
	// path is the same for all elements of a list, as in "Vote.Chain[].Key".
	path  string
	value reflect.Value
	// element says that a list, a map or an interface holds the value, so that no decoder would leave it nil.
	element bool
	// store writes a change through to the message, since what a map or an interface holds is a copy.
	store func()
}

// deepest ends the walk of a message that points to itself.
const deepest = 16

// timeType is changed only as a whole, since its fields point into package time.
var timeType = reflect.TypeFor[time.Time]()

// fields lists the exported parts of the message.
func (d *Draft) fields() []field {
	all := fieldList{unexported: d.codec.unexported}
	all.addParts(field{value: d.message, store: func() {}}, 0)
	return all.fields
}

type fieldList struct {
	fields     []field
	unexported bool
}

func (l *fieldList) add(f field, depth int) {
	l.fields = append(l.fields, f)
	l.addParts(f, depth+1)
}

func (l *fieldList) addParts(f field, depth int) {
	v := f.value
	if depth > deepest || isBytes(v.Type()) || v.Type() == timeType {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			return
		}
		pointee := field{path: f.path, value: v.Elem(), store: f.store}
		if v.Elem().Kind() == reflect.Struct {
			l.addParts(pointee, depth+1)
		} else {
			l.add(pointee, depth)
		}
	case reflect.Interface:
		if !v.IsNil() {
			l.addParts(copied(f, f.path, v.Elem(), v.Set), depth+1)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			declared := v.Type().Field(i)
			part := field{path: join(f.path, declared.Name), value: v.Field(i), store: f.store}
			if l.unexported {
				part.value = unexported.Field(v, i)
			}
			if declared.IsExported() || l.unexported {
				l.add(part, depth)
			} else if declared.Anonymous && declared.Type.Kind() == reflect.Struct {
				l.addParts(part, depth+1)
			}
		}
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice && v.Len() > 0 {
			// A decoder may share a list between messages.
			v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		}
		for i := range v.Len() {
			l.add(field{path: f.path + "[]", value: v.Index(i), element: true, store: f.store}, depth)
		}
	case reflect.Map:
		for _, key := range sortedKeys(v) {
			set := func(changed reflect.Value) { v.SetMapIndex(key, changed) }
			l.add(copied(f, f.path+"[]", v.MapIndex(key), set), depth)
		}
	}
}

// copied returns a field for a value that cannot be changed where it is.
func copied(holder field, path string, value reflect.Value, set func(reflect.Value)) field {
	own := reflect.New(value.Type()).Elem()
	own.Set(value)
	return field{path: path, value: own, element: true, store: func() {
		set(own)
		holder.store()
	}}
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

func isBytes(t reflect.Type) bool {
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem().Kind() == reflect.Uint8
}

func sortedKeys(m reflect.Value) []reflect.Value {
	keys := m.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	return keys
}

// Paths names the message's fields, each once, in the order in which they are declared.
func (d *Draft) Paths() (paths []string) {
	for _, f := range d.fields() {
		if !slices.Contains(paths, f.path) {
			paths = append(paths, f.path)
		}
	}
	return paths
}
