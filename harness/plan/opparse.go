package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ParseOp reads what Op.String wrote. Any name but those of the other kinds
// gives a Custom operation, which only its workload can judge.
func ParseOp(text string) (Op, error) {
	words := strings.Fields(text)
	if len(words) == 0 {
		return Op{}, malformedOp(text)
	}
	words[0] = strings.ToLower(words[0])
	kind := slices.Index(opNames[:Custom], words[0])
	if kind < 0 {
		return customOp(words)
	}
	return fixedOp(OpKind(kind), text)
}

func customOp(words []string) (Op, error) {
	op := Op{Kind: Custom, Text: strings.Join(words, " ")}
	// The text goes into terminals and reports as it is.
	if strings.ToValidUTF8(op.Text, "") != op.Text || strings.ContainsFunc(op.Text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return Op{}, fmt.Errorf("operation %.80q: it may hold only printable characters", op.Text)
	}
	// Going backwards leaves the first of each.
	for _, word := range slices.Backward(words[1:]) {
		key, isKey := ParseKey(word)
		number, err := strconv.ParseInt(word, 10, 64)
		if isKey {
			op.Key = key
		} else if err == nil {
			op.Value = number
		}
	}
	return op, nil
}

// ParseKey reads a word such as "k3".
func ParseKey(word string) (key int64, isKey bool) {
	digits, prefixed := strings.CutPrefix(word, "k")
	if !prefixed {
		return 0, false
	}
	key, err := strconv.ParseInt(digits, 10, 64)
	return key, err == nil
}

// fixedOp reads an operation of any kind but Custom.
func fixedOp(kind OpKind, text string) (Op, error) {
	op := Op{Kind: kind}
	words := strings.Fields(strings.ToLower(text))[1:]
	var from, to int64
	fields := [OpKinds][]*int64{
		Read:     {&op.Key},
		Write:    {&op.Key, &op.Value},
		CAS:      {&op.Key, &op.Old, &op.Value},
		Append:   {&op.Key, &op.Value},
		Transfer: {&op.Key, &from, &to, &op.Value},
	}[kind]
	if kind == Transfer && slices.Index(words, "cheque") == len(fields) {
		words = slices.Delete(words, len(fields), len(fields)+1)
		fields = append(fields, &op.Old)
	}
	if len(words) != len(fields) {
		return Op{}, malformedOp(text)
	}
	prefixes := map[*int64]string{&op.Key: "k", &from: "a", &to: "a"}
	for i, field := range fields {
		number, err := strconv.ParseInt(strings.TrimPrefix(words[i], prefixes[field]), 10, 64)
		if err != nil {
			return Op{}, malformedOp(text)
		}
		*field = number
	}
	if min(from, to) < 0 || max(from, to) >= Accounts {
		return Op{}, fmt.Errorf("operation %q: accounts run from a0 to a%d", text, Accounts-1)
	}
	op.From, op.To = uint8(from), uint8(to)
	return op, nil
}

func malformedOp(text string) error {
	return fmt.Errorf(`operation %.80q: write it like "read k0", "write k0 5", "cas k0 5 6", "append k0 5" or "transfer k0 a1 a2 30 cheque 7"`, text)
}
