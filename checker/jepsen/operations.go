package jepsen

import (
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/record"
)

// The fields that an export adds, for what Jepsen has no word for.
const (
	// refusedField marks a failure that is the store's own answer, and so is checked.
	refusedField = "faultline/refused"
	// replyField holds the numbers that came back, where the value does not.
	replyField = "faultline/reply"
	// dataField holds a result's Data.
	dataField = "faultline/data"
	// workloadField is on the first line, and tells an export from a history of Jepsen's own.
	workloadField = "faultline/workload"
	// loggedField is the operation's place in the committed log, which is only a hint.
	loggedField = "faultline/logged"
)

// operation is a call with its values.
type operation struct {
	call
	// void says that it failed in Jepsen's sense: it had no effect, and shows nothing.
	void bool
	// hasError says that it failed, and that its completion gives an error or an exception.
	hasError bool
	// filled says that its completion gave the first part of its value, which the invocation had left nil.
	filled bool
	// argument is what it asked for, and result the completion's value.
	key, argument, result value
	reply                 []value
	// logged counts from 1.
	logged int64
}

// wholeHistory is the recorder of the models that keep each value whole.
type wholeHistory struct {
	model      *Model
	operations []operation
	// exported says that Faultline wrote the file.
	exported bool
	values   int

	// isTuple reports whether an invocation's value, a pair, must be a key and a value.
	isTuple func(f string, pair value) bool
	prepare preparer
}

// preparer checks the operations' values, and makes them ready for judging.
type preparer func(*wholeHistory) (judge, error)

func keepWhole(isTuple func(string, value) bool, prepare preparer) func(*Model) recorder {
	return func(m *Model) recorder { return &wholeHistory{model: m, isTuple: isTuple, prepare: prepare} }
}

func (h *wholeHistory) invoke(e *event) error {
	f := e.f.name()
	if e.value == nil && !slices.Contains([]string{"read", "get", "acquire", "release"}, f) {
		return malformed(e.line, "this %s has no value", f)
	}
	o := operation{key: orNil(e.key).clone(&h.values), argument: orNil(e.value).clone(&h.values)}
	logged, found := e.fields.field(loggedField)
	if found {
		o.logged, _ = logged.integer()
		h.exported = true
	}
	h.operations = append(h.operations, o)
	return h.checkSize(e)
}

func (*wholeHistory) couldComplete(int, *event) bool { return true }

// abandon keeps the value of an :info where the invocation had none. A keyword there, such as :timed-out, is the reason.
func (h *wholeHistory) abandon(id int, e *event) error {
	o := &h.operations[id]
	given := orNil(e.value)
	if o.argument.kind == nilKind && given.kind != keywordKind && isBlindWrite(e.f.name()) {
		o.argument = given.clone(&h.values)
	}
	return h.checkSize(e)
}

func (h *wholeHistory) complete(id int, e *event) error {
	o := &h.operations[id]
	refused, _ := e.fields.field(refusedField)
	reply, _ := e.fields.field(replyField)
	o.void = e.outcome == record.Failed && refused.text != "true"
	if o.void {
		reason, _ := e.fields.field("error")
		exception, _ := e.fields.field("exception")
		o.hasError = reason.kind != nilKind || exception.kind != nilKind
	}
	o.reply = reply.clone(&h.values).items
	o.result = orNil(e.value).clone(&h.values)
	return h.checkSize(e)
}

func (h *wholeHistory) checkSize(e *event) error {
	if h.values > mostKept {
		return malformed(e.line, "the file holds more than %d values; split the history by key", mostKept)
	}
	return nil
}

func (h *wholeHistory) finish(calls []call, exported bool) (judge, error) {
	h.exported = h.exported || exported
	for id := range calls {
		h.operations[id].call = calls[id]
	}
	err := h.untuple()
	if err != nil {
		return nil, err
	}
	for id := range h.operations {
		h.operations[id].takeCompletionsValue()
	}
	return allowingUnknownValues(h.prepare)(h)
}

// with returns the same history with other operations.
func (h *wholeHistory) with(operations []operation) *wholeHistory {
	other := *h
	other.operations = operations
	return &other
}

// takeCompletionsValue follows Knossos, for clients that learn only from the answer what they
// wrote, such as its version. A completion that does not give a value leaves the invocation's.
func (o *operation) takeCompletionsValue() {
	givesValue := isBlindWrite(o.f) && o.result.kind != nilKind || o.f == "cas" && o.result.isPair()
	if o.outcome == record.OK && givesValue {
		o.filled = lacksVersion(o.argument) && o.result.isPair() && !lacksVersion(o.result)
		o.argument = o.result
	}
}

func (o *operation) returnsValue() bool { return o.f == "read" || o.f == "get" }

func isBlindWrite(f string) bool { return f == "write" || f == "put" || f == "append" || f == "add" }

// shown is the value that says most about the operation.
func (o *operation) shown() value {
	if o.outcome == record.OK && o.returnsValue() {
		return o.result
	}
	return o.argument
}

func (o *operation) label() string {
	text := fmt.Sprintf("process %d: %s", o.Process, o.f)
	switch {
	case o.outcome == record.OK && o.returnsValue():
		return text + " → " + brief(o.result.String())
	case o.argument.kind != nilKind:
		text += " " + brief(o.argument.String())
	}
	text += " → " + o.outcome.String()
	if o.reply != nil {
		text += " " + brief(listOf(o.reply...).String())
	}
	return text
}
