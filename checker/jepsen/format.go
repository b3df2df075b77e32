package jepsen

import (
	"cmp"

	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// Format says how a workload's history looks in Jepsen's EDN. The zero value
// exports any workload. To read a history back it needs Model, Functions and Check.
type Format struct {
	// Renamed gives the :f of each operation that Jepsen calls by another name.
	Renamed map[string]string
	// Holds says what a key holds, and so what a read returns.
	Holds Contents
	// Argument gives the EDN of the argument of any operation but read, write, cas and append.
	// The default lists the words after its name. One with a single key becomes a [key argument] tuple.
	Argument func(op plan.Op) string
	// Reply gives the numbers to export for any answer but a read's. The default is its Values.
	Reply func(rec *record.Record, o *record.Operation) []int64
	// Read, if not nil, gives the EDN of a read's result in the export of one key, for a checker that wants a form of its own.
	Read func(record.Result) string
	// Transaction, if not nil, makes each operation a :txn, and gives its EDN. The result is zero for an invocation.
	Transaction func(plan.Op, record.Result) string

	// Model is the name for "check --model".
	Model string
	// Functions lists the :f that a history may hold.
	Functions []string
	// ParseOp reads back what Argument wrote, as a map of integers.
	ParseOp func(f string, field func(name string) (int64, bool)) (plan.Op, error)
	// Check judges a history that was read.
	Check func(Imported, linear.Options) finding.Finding
}

// Contents is what a key holds.
type Contents uint8

// The kinds of contents. But for Integers, a value may be any EDN, and only its identity counts.
const (
	List Contents = iota
	Set
	OneValue
	Integers
)

// Imported is a history from a file, as the store's operations.
type Imported struct {
	// Import says when each operation ran, and Operations what it was.
	Import     *linear.Import
	Operations []record.Operation
	// ValueText gives the file's text for one of the operations' numbers.
	ValueText func(number int64) string
}

func (f *Format) model() Model {
	m := Model{Name: f.Model, functions: f.Functions, takesInitial: f.Holds == OneValue}
	prepare := linearizable(f.translate, f.evidence)
	switch {
	case f.Model == bankModel:
		prepare = withJepsensBank(prepare)
	case f.Holds == Set:
		prepare = withJepsensSet(f.function("append"), prepare)
	case f.Holds == OneValue:
		prepare = withJepsensRegister(pairsOrTuples(prepare))
	}
	m.newRecorder = keepWhole(f.isTuple, prepare)
	return m
}

func (f *Format) isTuple(function string, pair value) bool {
	if function == "cas" {
		return pair.items[1].isPair() && !pair.items[0].isCollection()
	}
	if function == "read" {
		return pair.items[0].kind != nilKind
	}
	return f.ParseOp != nil && pair.items[1].isCollection()
}

// translator turns operations into those of Faultline's own store, whose values are numbers.
type translator struct {
	*Format
	values numbering
}

func (f *Format) translate(m *Model, operations []operation) (search, error) {
	// The store starts at 0, so that number goes to the initial value.
	t := &translator{Format: f, values: numbering{zero: m.initial}}
	translated := make([]record.Operation, len(operations))
	for i := range operations {
		var err error
		translated[i].Op, err = t.request(&operations[i])
		if err != nil {
			return nil, err
		}
		translated[i].Result, err = t.result(&operations[i])
		if err != nil {
			return nil, err
		}
	}
	valueText := func(number int64) string { return t.values.text(int(number)) }
	return func(im *linear.Import, o linear.Options) finding.Finding {
		return f.Check(Imported{Import: im, Operations: translated, ValueText: valueText}, o)
	}, nil
}

func (t *translator) number(v value) int64 { return int64(t.values.number(v)) }

func (t *translator) request(o *operation) (plan.Op, error) {
	switch o.f {
	case t.function("read"):
		return plan.Op{Kind: plan.Read}, nil
	case t.function("write"):
		return plan.Op{Kind: plan.Write, Value: t.number(o.argument)}, nil
	case t.function("append"):
		return plan.Op{Kind: plan.Append, Value: t.number(o.argument)}, nil
	case t.function("cas"):
		if !o.argument.isPair() {
			return plan.Op{}, malformed(o.line, "a cas takes [from to], not %s", brief(o.argument.String()))
		}
		return plan.Op{Kind: plan.CAS, Old: t.number(o.argument.items[0]), Value: t.number(o.argument.items[1])}, nil
	}
	if t.ParseOp == nil {
		return plan.Op{}, malformed(o.line, "the model %s cannot read a %s", t.Model, o.f)
	}
	op, err := t.ParseOp(o.f, func(name string) (int64, bool) {
		field, _ := o.argument.field(name)
		return field.integer()
	})
	if err != nil {
		return op, malformed(o.line, "%v", err)
	}
	return op, nil
}

// function returns the :f of the operation with that name.
func (f *Format) function(name string) string { return cmp.Or(f.Renamed[name], name) }

func (t *translator) result(o *operation) (record.Result, error) {
	result := record.Result{Outcome: o.outcome}
	shown := o.reply
	switch {
	case o.f != "read" || o.outcome != record.OK || o.reply != nil:
	case t.Holds == OneValue && t.number(o.result) != 0:
		shown = []value{o.result}
	case t.Holds == OneValue || o.result.kind == nilKind:
	case o.result.kind == listKind || o.result.kind == setKind && t.Holds == Set:
		shown = o.result.items
	default:
		return result, malformed(o.lastLine, "a read must return a list, not %s", brief(o.result.String()))
	}
	for _, v := range shown {
		number, isInteger := v.integer()
		if t.Holds != Integers {
			number = t.number(v)
		} else if !isInteger {
			return result, malformed(o.lastLine, "an answer in the %s model holds only integers, not %s", t.Model, brief(v.String()))
		}
		result.Values = append(result.Values, number)
	}
	return result, nil
}

// evidence lists what the example's operations saw, and all that was written.
func (f *Format) evidence(e *evidence, example, all []operation) {
	e.registers = f.Holds == OneValue
	if f.ParseOp != nil {
		return
	}
	for i := range example {
		o := &example[i]
		var seen []value
		switch {
		case o.outcome != record.OK:
		case o.f == f.function("cas"):
			seen = o.argument.items[:1]
		case o.f != f.function("read"):
		case e.registers:
			seen = []value{o.result}
		default:
			seen = o.result.items
		}
		for _, v := range seen {
			e.reads = append(e.reads, use{&o.call, o.key.String(), v.String()})
		}
	}
	for i := range all {
		o := &all[i]
		written := o.argument
		if o.f == f.function("cas") && written.isPair() {
			written = written.items[1]
		}
		if o.f != f.function("read") {
			e.writes = append(e.writes, use{&o.call, o.key.String(), written.String()})
		}
	}
}
