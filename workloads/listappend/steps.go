package listappend

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// The names of the operations with several steps.
const (
	txnName     = "txn"
	readTxnName = "read-txn"
)

// Step reads the list at Key, or appends Value to it.
type Step struct {
	// Append tells the two apart.
	Append bool
	// Value is never 0 in an append.
	Key, Value int64
}

// NewOp returns the operation that carries out the steps atomically. A single step is a plain
// read or append. More are written like "txn append k0 5 read k1", or "read-txn read k0 read k1".
func NewOp(steps ...Step) plan.Op {
	name := readTxnName
	var words []string
	for _, step := range steps {
		if step.Append {
			name = txnName
			words = append(words, fmt.Sprintf("append k%d %d", step.Key, step.Value))
		} else {
			words = append(words, fmt.Sprintf("read k%d", step.Key))
		}
	}
	if len(steps) == 1 {
		return plan.NewOp("%s", words[0])
	}
	return plan.NewOp("%s %s", name, strings.Join(words, " "))
}

// Steps returns those of any operation of a valid plan.
func Steps(op plan.Op) []Step {
	steps, _ := parse(op)
	return steps
}

func parse(op plan.Op) ([]Step, error) {
	if op.Kind != plan.Custom {
		return []Step{{Append: op.Kind == plan.Append, Key: op.Key, Value: op.Value}}, nil
	}
	var steps []Step
	words := strings.Fields(op.Text)[1:]
	for len(words) > 0 || len(steps) == 0 {
		step, used := parseStep(words)
		if used == 0 || step.Append && op.IsRead() {
			return nil, fmt.Errorf(`write it like "%s append k0 5 read k1" or "%s read k0 read k1", and append no 0`, txnName, readTxnName)
		}
		steps = append(steps, step)
		words = words[used:]
	}
	return steps, nil
}

// parseStep returns the first step and the number of its words, which is 0 if they are malformed.
func parseStep(words []string) (step Step, used int) {
	if len(words) < 2 {
		return step, 0
	}
	key, isKey := plan.ParseKey(words[1])
	switch {
	case !isKey:
	case words[0] == "read":
		return Step{Key: key}, 2
	case words[0] == "append" && len(words) > 2:
		value, err := strconv.ParseInt(words[2], 10, 64)
		if err == nil && value != 0 {
			return Step{Append: true, Key: key, Value: value}, 3
		}
	}
	return step, 0
}

// Answer returns the result of an operation that succeeded, given the list that each of its reads saw.
func Answer(op plan.Op, lists [][]int64) record.Result {
	result := record.Result{Outcome: record.OK}
	if op.Kind == plan.Read {
		result.Values = lists[0]
		return result
	}
	var text []byte
	for _, list := range lists {
		text = append(text, '[')
		for i, element := range list {
			if i > 0 {
				text = append(text, ' ')
			}
			text = strconv.AppendInt(text, element, 10)
		}
		text = append(text, ']')
	}
	result.Data = string(text)
	return result
}

// Lists undoes Answer. It returns false if the result holds anything but one list for each read.
func Lists(op plan.Op, result record.Result) ([][]int64, bool) {
	if op.Kind == plan.Read {
		return [][]int64{result.Values}, result.Data == ""
	}
	var lists [][]int64
	rest := result.Data
	for _, step := range Steps(op) {
		if step.Append {
			continue
		}
		text, after, closed := strings.Cut(rest, "]")
		text, opened := strings.CutPrefix(text, "[")
		list, err := parseList(text)
		if !opened || !closed || err != nil {
			return nil, false
		}
		lists = append(lists, list)
		rest = after
	}
	return lists, rest == "" && len(result.Values) == 0
}

func parseList(text string) (list []int64, _ error) {
	for word := range strings.FieldsSeq(text) {
		element, err := strconv.ParseInt(word, 10, 64)
		if err != nil {
			return nil, err
		}
		list = append(list, element)
	}
	return list, nil
}
