package jepsen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/record"
)

// withJepsensSet makes adding to a set idempotent, for a model that counts each add, and passes
// no set that was never read. An export is left alone, so that it keeps the verdict of its run.
func withJepsensSet(add string, prepare preparer) preparer {
	return func(h *wholeHistory) (judge, error) {
		if h.exported {
			return prepare(h)
		}
		unread := h.unreadAdd(add)
		h.mergeAdds(add)
		linearize, err := prepare(h)
		return func(o linear.Options) (Result, error) {
			result, err := linearize(o)
			switch {
			case result.Verdict == finding.Pass && unread != "":
				result.Verdict = finding.Inconclusive
				result.Cause = nothingRead
				result.Summary = unread
			case result.Verdict == finding.Violation && !strings.Contains(result.Summary, likelyCause):
				result.Summary += h.missedAdd(add, result.Counterexample)
			}
			return result, err
		}, err
	}
}

// unreadAdd says which set, if any, took an element and was read only before all of its adds.
func (h *wholeHistory) unreadAdd(add string) string {
	lastRead := map[string]int{}
	for i := range h.operations {
		o := &h.operations[i]
		if o.outcome == record.OK && o.returnsValue() {
			lastRead[o.key.String()] = max(lastRead[o.key.String()], o.Return)
		}
	}
	read := map[string]bool{}
	for i := range h.operations {
		o := &h.operations[i]
		key := o.key.String()
		switch {
		case o.f != add || o.outcome == record.Failed:
		case o.Call.Call < lastRead[key]:
			read[key] = true
		case o.outcome == record.OK && !read[key]:
			return fmt.Sprintf("No read of the set succeeded after the add of %s (%s) or after any other add, so the history does not show whether they were kept.",
				brief(o.argument.String()), o.source())
		}
	}
	return ""
}

// missedAdd gives the likely cause where a read of the counterexample lacks an element that had been added.
func (h *wholeHistory) missedAdd(add string, example []Operation) string {
	for i := range h.operations {
		read := &h.operations[i]
		if read.outcome != record.OK || !read.returnsValue() || !slices.ContainsFunc(example, func(o Operation) bool { return o.Line == read.line && *o.Index == read.index }) {
			continue
		}
		shown := read.elements()
		at := slices.IndexFunc(h.operations, func(o operation) bool {
			return o.f == add && o.outcome == record.OK && o.Return < read.Call.Call &&
				o.key.String() == read.key.String() && !shown[element{o.key.String(), o.argument.String()}]
		})
		if at < 0 {
			continue
		}
		missed := &h.operations[at]
		showsLater := func(o operation) bool {
			return o.outcome == record.OK && o.returnsValue() && o.Return > read.Return && o.elements()[element{missed.key.String(), missed.argument.String()}]
		}
		text := brief(missed.argument.String())
		if slices.ContainsFunc(h.operations, showsLater) {
			return likelyCause + fmt.Sprintf("a stale read, since a later one shows %s. Jepsen's set checkers accept that, except for set-full with :linearizable? true.", text)
		}
		return likelyCause + fmt.Sprintf("a lost add, since %s was added (%s) and no later read shows it.", text, missed.source())
	}
	return ""
}

// elements returns those that a read shows.
func (o *operation) elements() map[element]bool {
	key := o.key.String()
	shown := make(map[element]bool, len(o.result.items))
	for _, v := range o.result.items {
		shown[element{key, v.String()}] = true
	}
	return shown
}

type element struct{ key, value string }

// mergeAdds turns all adds of one element into one. Only the first to take effect changes the set,
// and it can do so at any time from the earliest call to the earliest return. All others fit in after it.
func (h *wholeHistory) mergeAdds(add string) {
	merged := h.operations[:0]
	first := map[element]int{}
	repeated := map[element]bool{}
	for _, o := range h.operations {
		if o.f != add || o.outcome == record.Failed {
			merged = append(merged, o)
			continue
		}
		added := element{o.key.String(), o.argument.String()}
		at, isRepeat := first[added]
		if !isRepeat {
			first[added] = len(merged)
			merged = append(merged, o)
			continue
		}
		repeated[added] = true
		earliest := merged[at]
		if !o.Unknown && (earliest.Unknown || o.Return < earliest.Return) {
			o.Call.Call = earliest.Call.Call
			o.line = earliest.line
			merged[at] = o
		}
	}
	h.operations = merged
	for i := 0; i < len(merged) && len(repeated) > 0; i++ {
		if merged[i].returnsValue() {
			merged[i].listOnce(repeated)
		}
	}
}

// listOnce drops a read's further copies of the elements that were added again. A copy of any other is a violation.
func (o *operation) listOnce(repeated map[element]bool) {
	key := o.key.String()
	listed := map[element]bool{}
	o.result.items = slices.DeleteFunc(o.result.items, func(v value) bool {
		item := element{key, v.String()}
		again := listed[item]
		listed[item] = repeated[item]
		return again
	})
}
