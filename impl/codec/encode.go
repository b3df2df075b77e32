package codec

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/faultline/faultline/internal/unexported"
	"github.com/faultline/faultline/internal/wire"
)

var timeType = reflect.TypeFor[time.Time]()

type encoder struct {
	concrete []reflect.Type
	data     []byte
}

// write appends an addressable value. A required pointer has no mark for nil.
func (e *encoder) write(v reflect.Value, required bool) {
	switch kind := v.Kind(); {
	case v.CanUint():
		e.data = wire.AppendUint(e.data, v.Uint())
	case v.CanInt():
		e.data = wire.AppendInt(e.data, v.Int())
	case kind == reflect.Bool:
		e.writeBool(v.Bool())
	case kind == reflect.String:
		e.writeCount(v.Len())
		e.data = append(e.data, v.String()...)
	case kind == reflect.Slice:
		e.writeCount(v.Len())
		e.writeElements(v)
	case kind == reflect.Array:
		e.writeElements(v)
	case kind == reflect.Map:
		e.writeMap(v)
	case kind == reflect.Pointer:
		e.writePointer(v, required)
	case kind == reflect.Interface:
		e.writeInterface(v)
	case v.Type() == timeType:
		t := v.Addr().Interface().(*time.Time)
		e.data = wire.AppendUint(wire.AppendInt(e.data, t.Unix()), uint64(t.Nanosecond()))
	case kind == reflect.Struct:
		for _, i := range encodedFields(v.Type()) {
			e.write(unexported.Field(v, i), false)
		}
	default:
		panic(fmt.Sprintf("codec: it cannot encode a %v", v.Type()))
	}
}

func (e *encoder) writeCount(n int) { e.data = wire.AppendUint(e.data, uint64(n)) }

func (e *encoder) writeBool(b bool) {
	if b {
		e.writeCount(1)
	} else {
		e.writeCount(0)
	}
}

func (e *encoder) writeElements(list reflect.Value) {
	if list.Type().Elem().Kind() == reflect.Uint8 {
		e.data = append(e.data, list.Bytes()...)
		return
	}
	for i := range list.Len() {
		e.write(list.Index(i), true)
	}
}

// writeMap sorts the entries by their bytes.
func (e *encoder) writeMap(m reflect.Value) {
	var entries [][]byte
	for key, value := range m.Seq2() {
		entry := encoder{concrete: e.concrete}
		entry.write(addressable(key), true)
		entry.write(addressable(value), true)
		entries = append(entries, entry.data)
	}
	slices.SortFunc(entries, bytes.Compare)
	e.writeCount(len(entries))
	for _, entry := range entries {
		e.data = append(e.data, entry...)
	}
}

func (e *encoder) writePointer(p reflect.Value, required bool) {
	if !required {
		e.writeBool(!p.IsNil())
	}
	switch {
	case !p.IsNil():
		e.write(p.Elem(), false)
	case required:
		e.write(reflect.New(p.Type().Elem()).Elem(), false)
	}
}

func (e *encoder) writeInterface(v reflect.Value) {
	if v.IsNil() {
		e.writeCount(0)
		return
	}
	place := slices.Index(e.concrete, v.Elem().Type())
	if place < 0 {
		panic(fmt.Sprintf("codec: an interface holds a %v, of which codec.New got no example", v.Elem().Type()))
	}
	e.writeCount(place + 1)
	e.write(addressable(v.Elem()), true)
}

func addressable(v reflect.Value) reflect.Value {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	return own
}

// fieldsByType spares each message the parsing of tags.
var fieldsByType sync.Map

func encodedFields(t reflect.Type) []int {
	cached, found := fieldsByType.Load(t)
	if found {
		return cached.([]int)
	}
	var fields []int
	for i := range t.NumField() {
		if t.Field(i).Tag.Get("codec") != "-" {
			fields = append(fields, i)
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}
