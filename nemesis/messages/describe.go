package messages

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/faultline/faultline/impl/chain"
)

// Describe renders any bytes in one stable line: the type, the round and the exported fields that are not zero.
func (c *Codec) Describe(data []byte) string {
	m, err := c.decode(data)
	if err != nil {
		return fmt.Sprintf("%s (%d bytes)", cmp.Or(chain.CatchUpType(data), "malformed"), len(data))
	}
	label := c.label(m)
	text := label.Type
	if label.HasRound {
		text += fmt.Sprintf(" round %d", label.Round)
	}
	const longest = 400
	line := []rune(text + " " + c.render(m, 0))
	if len(line) > longest {
		return string(line[:longest]) + "..."
	}
	return string(line)
}

func (c *Codec) render(v reflect.Value, depth int) string {
	switch {
	case depth > deepest || v.Kind() == reflect.Func || v.Kind() == reflect.Chan:
		return "..."
	case !v.IsValid():
		return "nil"
	case v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface:
		return c.render(v.Elem(), depth+1)
	case v.Kind() == reflect.String:
		return fmt.Sprintf("%.40q", v.String())
	case isBytes(v.Type()):
		return renderBytes(v)
	case v.Kind() == reflect.Struct:
		return c.renderStruct(v, depth)
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		var parts []string
		for i := range v.Len() {
			parts = append(parts, c.render(v.Index(i), depth+1))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case v.Kind() == reflect.Map:
		var parts []string
		for _, key := range sortedKeys(v) {
			parts = append(parts, c.render(key, depth+1)+":"+c.render(v.MapIndex(key), depth+1))
		}
		return "{" + strings.Join(parts, " ") + "}"
	}
	return fmt.Sprint(v)
}

func renderBytes(v reflect.Value) string {
	data := make([]byte, v.Len())
	for i := range data {
		data[i] = byte(v.Index(i).Uint())
	}
	const longestWhole = 4
	if len(data) <= longestWhole {
		return fmt.Sprintf("0x%x", data)
	}
	return digest(data)
}

// digest stands for a long value, since its first bytes would hide a change in the rest.
func digest(data []byte) string { return fmt.Sprintf("#%06x", xxh3.Hash(data)>>40) }

func (c *Codec) renderStruct(v reflect.Value, depth int) string {
	declared := reflect.VisibleFields(v.Type())
	if !c.unexported && !slices.ContainsFunc(declared, reflect.StructField.IsExported) && v.CanInterface() {
		named, ok := v.Interface().(fmt.Stringer)
		if ok {
			return fmt.Sprintf("%.20q", named)
		}
	}
	var parts []string
	for i := range v.NumField() {
		f := v.Type().Field(i)
		if (f.IsExported() || f.Anonymous || c.unexported && f.Type != timeType) && !v.Field(i).IsZero() {
			parts = append(parts, f.Name+":"+c.render(v.Field(i), depth+1))
		}
	}
	return "{" + strings.Join(parts, " ") + "}"
}
