package messages

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
)

// Change gives one field of that path another value, and reports whether it found one.
// Half of the time the value comes from a message among seen, since a hash, a
// certificate or a command that the protocol itself made passes checks that noise would not.
func (d *Draft) Change(chance *rand.Rand, path string, seen [][]byte) bool {
	fields := slices.DeleteFunc(d.fields(), func(f field) bool { return f.path != path })
	if len(fields) == 0 {
		return false
	}
	f := fields[chance.IntN(len(fields))]
	c := changer{Rand: chance, codec: d.codec, seen: seen}
	changed := c.IntN(2) == 0 && c.reuse(f) || c.alter(f) || c.reuse(f)
	if changed {
		f.store()
	}
	return changed
}

type changer struct {
	*rand.Rand
	codec *Codec
	seen  [][]byte
}

func (c changer) reuse(f field) bool {
	other, found := c.find(f.path, f.value.Type(), f.value)
	if found {
		f.value.Set(other)
	}
	return found
}

// find looks in a few seen messages for a value of the type, unlike the given one. It mostly keeps to the path.
func (c changer) find(path string, t reflect.Type, unlike reflect.Value) (reflect.Value, bool) {
	const tries = 4
	anyPath := c.IntN(4) == 0
	for range min(tries, len(c.seen)) {
		donor := c.codec.Open(c.seen[c.IntN(len(c.seen))])
		if donor == nil {
			continue
		}
		fitting := slices.DeleteFunc(donor.fields(), func(f field) bool {
			fits := f.value.Type() == t && (anyPath || f.path == path) && !f.value.IsZero()
			return !fits || reflect.DeepEqual(f.value.Interface(), unlike.Interface())
		})
		if len(fitting) > 0 {
			return fitting[c.IntN(len(fitting))].value, true
		}
	}
	return reflect.Value{}, false
}

// alter mostly stays near the true value, where a receiver's checks are closest to passing.
func (c changer) alter(f field) bool {
	v := f.value
	switch {
	case v.Kind() == reflect.Bool:
		v.SetBool(!v.Bool())
	case v.CanUint():
		v.SetUint(c.number(v.Uint(), v.Type().Bits()))
	case v.CanInt():
		v.SetInt(int64(c.number(uint64(v.Int()), v.Type().Bits())))
	case v.CanFloat():
		v.SetFloat(v.Float() + c.NormFloat64())
	case v.Kind() == reflect.String:
		v.SetString(string(c.bytes([]byte(v.String()))))
	case isBytes(v.Type()) && v.Kind() == reflect.Slice:
		v.SetBytes(c.bytes(slices.Clone(v.Bytes())))
	case isBytes(v.Type()) && v.Len() > 0:
		c.flipBit(v.Bytes())
	case v.Kind() == reflect.Slice:
		return c.alterList(f)
	case v.Kind() == reflect.Map && v.Len() > 0:
		v.SetMapIndex(sortedKeys(v)[c.IntN(v.Len())], reflect.Value{})
	case v.IsZero() || f.element:
		return false
	default:
		v.SetZero()
	}
	return true
}

// number is one or two off, and now and then far off, as at an end of the signed or the unsigned range.
func (c changer) number(n uint64, bits int) uint64 {
	largest := uint64(math.MaxUint64) >> (64 - bits)
	if c.IntN(8) == 0 {
		return []uint64{0, largest / 2, largest/2 + 1, largest, largest >> c.IntN(bits)}[c.IntN(5)]
	}
	step := []uint64{1, 1, 1, 2}[c.IntN(4)]
	if n >= step && c.IntN(2) == 0 {
		return n - step
	}
	return n + step
}

func (c changer) bytes(data []byte) []byte {
	way := c.IntN(8)
	switch {
	case len(data) == 0 || way == 0:
		return append(data, byte(c.IntN(math.MaxInt8)))
	case way == 1:
		return data[:c.IntN(len(data))]
	case way == 2:
		return nil
	}
	c.flipBit(data)
	return data
}

// flipBit leaves the top bit alone, so that text stays text and a varint keeps its length.
func (c changer) flipBit(data []byte) { data[c.IntN(len(data))] ^= 1 << c.IntN(7) }

// alterList adds an element that was seen, or repeats, moves or removes some.
func (c changer) alterList(f field) bool {
	list := f.value
	if list.Len() == 0 || c.IntN(4) == 0 {
		element := list.Type().Elem()
		other, found := c.find(f.path+"[]", element, reflect.Zero(element))
		if found {
			list.Set(reflect.Append(list, other))
		}
		return found
	}
	at := c.IntN(list.Len())
	switch c.IntN(4) {
	case 0:
		list.Set(reflect.Append(list, list.Index(at)))
	case 1:
		reflect.Swapper(list.Interface())(at, (at+1)%list.Len())
	case 2:
		list.Set(reflect.AppendSlice(list.Slice(0, at), list.Slice(at+1, list.Len())))
	default:
		list.SetLen(at)
	}
	return true
}
