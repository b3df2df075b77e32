// Package unexported reaches the unexported fields of other people's types, so that no adapter needs package unsafe.
package unexported

import "reflect"

// Field returns field i of an addressable struct in a form that can be read and set.
func Field(v reflect.Value, i int) reflect.Value {
	field := v.Field(i)
	if field.CanSet() {
		return field
	}
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}
