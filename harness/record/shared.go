package record

// derivations holds what Shared has derived from one record, a value of each type.
type derivations struct {
	// from tells the record from a copy of it, which may have been changed.
	from   *Record
	values []any
}

// Sharing returns a copy of the record on which Shared remembers its results.
// The copy must not be changed, and only one goroutine may use it.
func (r *Record) Sharing() *Record {
	shared := *r
	shared.derived = &derivations{from: &shared}
	return &shared
}

// Shared returns derive(r). The checkers of one run get a record from Sharing, on which only the
// first call for each type T derives anything, so several checkers can share one pass over the trace.
func Shared[T any](r *Record, derive func(*Record) T) T {
	if r.derived == nil || r.derived.from != r {
		return derive(r)
	}
	for _, known := range r.derived.values {
		value, found := known.(T)
		if found {
			return value
		}
	}
	value := derive(r)
	r.derived.values = append(r.derived.values, value)
	return value
}
