package jepsen

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/faultline/faultline/checker/isolation"
	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/record"
)

func (t *transactions) finish(calls []call, _ bool) (judge, error) {
	t.calls = calls
	t.sortByCall()
	return func(o linear.Options) (Result, error) {
		f, err := t.judge(o)
		f = t.doubtUnknownSteps(f)
		result := Result{Finding: f}
		for _, id := range f.Operations {
			result.Counterexample = append(result.Counterexample, t.public(id))
		}
		if f.Verdict == finding.Violation {
			t.evidence(f.Operations).explain(&result.Finding)
		}
		return result, err
	}, nil
}

// sortByCall puts in their places the transactions that have no invocation.
func (t *transactions) sortByCall() {
	byCall := func(a, b call) int { return a.Call.Call - b.Call.Call }
	if slices.IsSortedFunc(t.calls, byCall) {
		return
	}
	order := make([]int, len(t.calls))
	for id := range order {
		order[id] = id
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(byCall(t.calls[a], t.calls[b]), a-b) })
	calls := slices.Clone(t.calls)
	steps := slices.Clone(t.steps)
	for place, id := range order {
		t.calls[place] = calls[id]
		t.steps[place] = steps[id]
	}
}

func (t *transactions) judge(o linear.Options) (finding.Finding, error) {
	if t.model.level == "" {
		return t.linearize(o)
	}
	if !t.rewritesInitial {
		f, err := t.isolation(t.steps)
		if err == nil {
			return f, nil
		}
	}
	return t.judgeRepeats(o)
}

func (t *transactions) isolation(steps [][]isolation.Step) (finding.Finding, error) {
	h := &isolation.History{
		Registers: t.registers,
		Txns:      make([]isolation.Txn, len(t.calls)),
		TxnName:   func(id int) string { return t.calls[id].name() },
		TxnSource: func(id int) string { return t.calls[id].source() },
		KeyName:   t.keyName,
		ValueName: t.codes.text,
		Initial:   t.codes.text(t.initial),
	}
	for id := range t.calls {
		c := &t.calls[id]
		h.Txns[id] = isolation.Txn{Steps: steps[id], Process: c.Process, Call: c.Call.Call, Return: c.Return, Outcome: c.outcome}
		if c.overlaps {
			h.Txns[id].Process = math.MinInt + id
		}
	}
	return isolation.Judge(h, t.model.level)
}

func (t *transactions) keyName(number int32) string {
	key := t.keys[number]
	name := "key " + t.codes.text(key.name)
	if key.tuple != nilCode {
		name += " of " + t.codes.text(key.tuple)
	}
	return name
}

// seen gives the codes that a read returned: a list's elements, or a register's value.
func (t *transactions) seen(step isolation.Step) []int64 {
	if t.registers && len(step.Seen) == 0 {
		return []int64{t.initial}
	}
	return step.Seen
}

// value gives a transaction as the file has it.
func (t *transactions) value(id int) value {
	list := listOf()
	for _, step := range t.steps[id] {
		name := "r"
		var operand value
		switch {
		case step.Write:
			name = t.writeName()
			operand = t.decode(step.Value)
		case t.calls[id].outcome != record.OK:
		case t.registers:
			operand = t.decode(t.seen(step)[0])
		default:
			operand = listOf()
			for _, code := range step.Seen {
				operand.items = append(operand.items, t.decode(code))
			}
		}
		list.items = append(list.items, listOf(keyword(name), t.decode(t.keys[step.Key].name), operand))
	}
	return list
}

func (t *transactions) decode(code int64) value {
	text := t.codes.whole(code)
	v, err := parseValue(text)
	if err != nil {
		return value{kind: atomKind, text: text}
	}
	return v
}

// tuple gives the key that a transaction stands under, or nil.
func (t *transactions) tuple(id int) value {
	if len(t.steps[id]) == 0 {
		return value{}
	}
	return t.decode(t.keys[t.steps[id][0].Key].tuple)
}

func (t *transactions) public(id int) Operation {
	o := t.calls[id].with(t.tuple(id), t.value(id))
	o.F = cmp.Or(o.F, "txn")
	return o
}

func (t *transactions) evidence(example []int) *evidence {
	e := &evidence{model: t.model, registers: t.registers}
	names := make([]string, len(t.keys))
	for _, id := range example {
		for _, step := range t.steps[id] {
			if step.Write || t.calls[id].outcome != record.OK {
				continue
			}
			names[step.Key] = fmt.Sprint(step.Key)
			for _, code := range t.seen(step) {
				e.reads = append(e.reads, use{&t.calls[id], names[step.Key], t.codes.whole(code)})
			}
		}
	}
	for id, steps := range t.steps {
		for _, step := range steps {
			if step.Write && names[step.Key] != "" {
				e.writes = append(e.writes, use{&t.calls[id], names[step.Key], t.codes.whole(step.Value)})
			}
		}
	}
	return e
}
