package codec

import (
	"reflect"
	"time"

	"github.com/faultline/faultline/internal/unexported"
	"github.com/faultline/faultline/internal/wire"
)

// deepest keeps a peer's bytes from exhausting the stack through a type that holds itself.
const deepest = 200

type decoder struct {
	wire.Reader
	concrete []reflect.Type
	keyOf    map[reflect.Type]func(value reflect.Value) reflect.Value
	// signed collects the structs that have a Seal.
	signed []sealed
}

// read fills an addressable zero value with what encoder.write wrote.
func (d *decoder) read(v reflect.Value, required bool, depth int) {
	switch kind := v.Kind(); {
	case depth > deepest || d.Failed():
		d.Fail()
	case v.CanUint():
		v.SetUint(d.UintUpTo(1<<v.Type().Bits() - 1))
	case v.CanInt():
		d.readInt(v)
	case kind == reflect.Bool:
		v.SetBool(d.UintUpTo(1) == 1)
	case kind == reflect.String:
		v.SetString(string(d.Bytes()))
	case kind == reflect.Slice:
		count := d.Count()
		v.Grow(count)
		v.SetLen(count)
		d.readElements(v, depth)
	case kind == reflect.Array:
		d.readElements(v, depth)
	case kind == reflect.Map:
		d.readMap(v, depth)
	case kind == reflect.Pointer:
		if required || d.UintUpTo(1) == 1 {
			v.Set(reflect.New(v.Type().Elem()))
			d.read(v.Elem(), false, depth+1)
		}
	case kind == reflect.Interface:
		d.readInterface(v, depth)
	case v.Type() == timeType:
		*v.Addr().Interface().(*time.Time) = time.Unix(d.Int(), int64(d.UintUpTo(uint64(time.Second-1)))).UTC()
	case kind == reflect.Struct:
		d.readStruct(v, depth)
	default:
		d.Fail()
	}
}

func (d *decoder) readInt(v reflect.Value) {
	n := d.Int()
	if v.OverflowInt(n) {
		d.Fail()
	}
	v.SetInt(n)
}

func (d *decoder) readElements(list reflect.Value, depth int) {
	if list.Type().Elem().Kind() == reflect.Uint8 {
		copy(list.Bytes(), d.Fixed(list.Len()))
		return
	}
	for i := range list.Len() {
		d.read(list.Index(i), true, depth+1)
	}
}

func (d *decoder) readNew(t reflect.Type, depth int) reflect.Value {
	v := reflect.New(t).Elem()
	d.read(v, true, depth+1)
	return v
}

func (d *decoder) readMap(m reflect.Value, depth int) {
	count := d.Count()
	if count > 0 {
		m.Set(reflect.MakeMapWithSize(m.Type(), count))
	}
	keyOf := d.keyOf[m.Type()]
	for range count {
		key := d.readNew(m.Type().Key(), depth)
		value := d.readNew(m.Type().Elem(), depth)
		if d.Failed() || !key.Comparable() {
			d.Fail()
			return
		}
		if keyOf != nil {
			key = keyOf(value)
		}
		m.SetMapIndex(key, value)
	}
}

func (d *decoder) readInterface(v reflect.Value, depth int) {
	place := d.UintUpTo(uint64(len(d.concrete)))
	switch {
	case place == 0:
	case d.concrete[place-1].Implements(v.Type()):
		v.Set(d.readNew(d.concrete[place-1], depth))
	default:
		d.Fail()
	}
}

func (d *decoder) readStruct(v reflect.Value, depth int) {
	for _, i := range encodedFields(v.Type()) {
		field := unexported.Field(v, i)
		d.read(field, false, depth+1)
		if field.Type() == sealType {
			d.signed = append(d.signed, sealed{holder: v, seal: field.Addr().Interface().(*Seal)})
		}
	}
}
