// Package codec encodes Go values for a library that ships no encoding of its own. Unlike
// the usual encoders it covers unexported fields, so the library's own types can travel and
// be saved as they are, and it gives a value one encoding, so a hash of the bytes names it.
package codec

import (
	"fmt"
	"reflect"

	"github.com/faultline/faultline/internal/wire"
)

// Codec encodes values of type T, which is mostly a pointer to a struct.
//
// A value may hold booleans, integers, strings, times, structs, lists, maps, pointers and
// interfaces, with no cycle. An empty list or map decodes as nil, and a time as the same
// instant in UTC. A field with the tag `codec:"-"` is left out.
type Codec[T any] struct {
	concrete []reflect.Type
	keyOf    map[reflect.Type]func(value reflect.Value) reflect.Value
}

// New returns a Codec whose interfaces may hold values of the same types as the examples.
func New[T any](examples ...any) Codec[T] {
	c := Codec[T]{keyOf: map[reflect.Type]func(reflect.Value) reflect.Value{}}
	for _, example := range examples {
		t := reflect.TypeOf(example)
		keyed, isKeyed := example.(keyedMap)
		if isKeyed {
			t = keyed.mapType
			c.keyOf[t] = keyed.keyOf
		}
		c.concrete = append(c.concrete, t)
	}
	return c
}

type keyedMap struct {
	mapType reflect.Type
	keyOf   func(value reflect.Value) reflect.Value
}

// KeyedBy is an example for New, of a map that holds each value under a key that follows from it, such as votes
// by their signer. Decode files the values anew, so that a lie cannot make a map that the library never would.
func KeyedBy[M ~map[K]V, K comparable, V any](key func(V) K) any {
	keyOf := func(value reflect.Value) reflect.Value { return reflect.ValueOf(key(value.Interface().(V))) }
	return keyedMap{reflect.TypeFor[M](), keyOf}
}

// Encode returns at least one byte. It panics if the value holds a type that the Codec does not cover.
func (c Codec[T]) Encode(value T) []byte {
	e := encoder{concrete: c.concrete, data: append(make([]byte, 0, 256), version)}
	e.write(reflect.ValueOf(&value).Elem(), true)
	return e.data
}

// Decode reads any bytes, and returns a value that shares nothing with them. If T is a pointer, the
// value is not nil. Nor is a pointer in a list or a map: Encode writes the zero value for such a nil.
func (c Codec[T]) Decode(data []byte) (T, error) {
	value, _, err := c.decode(data)
	return value, err
}

// Stored is Decode for a value from the node's own disk. For an absent key it returns the zero
// value, or a pointer to one. It panics on other bytes that Encode did not write.
func (c Codec[T]) Stored(data []byte) T {
	if data == nil {
		var zero T
		data = c.Encode(zero)
	}
	value, err := c.Decode(data)
	if err != nil {
		panic(err)
	}
	return value
}

// version leads each encoding, so that none is empty, as a value on a disk must not be.
const version = 1

func (c Codec[T]) decode(data []byte) (value T, signed []sealed, err error) {
	d := decoder{concrete: c.concrete, keyOf: c.keyOf, Reader: wire.NewReader(data)}
	if d.Byte() != version {
		d.Fail()
	}
	d.read(reflect.ValueOf(&value).Elem(), true, 0)
	if d.Finish() != nil {
		var zero T
		return zero, nil, fmt.Errorf("these %d bytes are not an encoding of a %T: %w", len(data), zero, d.Finish())
	}
	return value, d.signed, nil
}
