package jepsen

import (
	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/workloads"
)

func readTuple(f string, _ value) bool { return f == "read" }

func registerTuple(f string, pair value) bool {
	return f == "read" || f == "cas" && pair.items[1].isPair() && !pair.items[0].isCollection()
}

// storeTranslator turns operations into those of Faultline's own store, whose values are numbers.
type storeTranslator struct {
	workload string
	values   numbering
}

func translateStore(m *Model, operations []operation) (judge, error) {
	t, translated := &storeTranslator{workload: m.workload}, make([]record.Operation, len(operations))
	for i := range operations {
		var err error
		if translated[i].Op, err = t.request(&operations[i]); err != nil {
			return nil, err
		}
		if translated[i].Result, err = t.result(&operations[i]); err != nil {
			return nil, err
		}
	}
	return func(im *linear.Import, o linear.Options) finding.Finding {
		return im.CheckStore(m.workload, translated, func(number int64) string { return t.values.text(int(number)) }, o)
	}, nil
}

func (t *storeTranslator) number(v value) int64 { return int64(t.values.number(v)) }

func (t *storeTranslator) request(o *operation) (plan.Op, error) {
	switch o.f {
	case "read":
		return plan.Op{Kind: plan.Read}, nil
	case "write":
		return plan.Op{Kind: plan.Write, Value: t.number(o.argument)}, nil
	case "cas":
		if !o.argument.isPair() {
			return plan.Op{}, malformed(o.line, "a cas takes [from to], not %s", brief(o.argument.String()))
		}
		return plan.Op{Kind: plan.CAS, Old: t.number(o.argument.items[0]), Value: t.number(o.argument.items[1])}, nil
	case "transfer":
		return transfer(o)
	}
	return plan.Op{Kind: plan.Append, Value: t.number(o.argument)}, nil
}

func transfer(o *operation) (plan.Op, error) {
	var numbers [4]int64
	for i, name := range [...]string{"from", "to", "amount", "cheque"} {
		field, _ := o.argument.field(name)
		var ok bool
		if numbers[i], ok = field.integer(); !ok || i < 2 && uint64(numbers[i]) >= plan.Accounts {
			return plan.Op{}, malformed(o.line, "this transfer has no valid %s; the bank model reads only what faultline export writes", name)
		}
	}
	return plan.Op{Kind: plan.Transfer, From: uint8(numbers[0]), To: uint8(numbers[1]), Value: numbers[2], Old: numbers[3]}, nil
}

func (t *storeTranslator) result(o *operation) (record.Result, error) {
	result, shown := record.Result{Outcome: o.outcome}, o.reply
	switch {
	case o.f != "read" || o.outcome != record.OK || o.result.kind == nilKind:
	case t.workload == workloads.Register:
		shown = []value{o.result}
	case o.result.kind == listKind || o.result.kind == setKind && t.workload == workloads.Set:
		shown = o.result.items
	default:
		return result, malformed(o.lastLine, "a read must return a list, not %s", brief(o.result.String()))
	}
	for _, v := range shown {
		number, isInteger := v.integer()
		if t.workload != workloads.Bank {
			number = t.number(v)
		} else if !isInteger {
			return result, malformed(o.lastLine, "a bank's books hold only integers, not %s", brief(v.String()))
		}
		result.Values = append(result.Values, number)
	}
	return result, nil
}
