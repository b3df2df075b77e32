package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/faultline/faultline/internal/suggest"
)

// OpKind is an operation of the replicated store.
type OpKind uint8

// The operations. Each key holds a list of numbers, empty at first; a register
// is a list of one.
const (
	Read     OpKind = iota // returns the list
	Write                  // replaces the list with Value
	CAS                    // a Write that fails unless the list is just Old, or empty for an Old of 0
	Append                 // adds Value to the end
	Transfer               // moves Value between two accounts of a bank, and returns its list
	OpKinds
)

// A key that takes transfers is a bank. Its list holds the number of transfers
// made, the last cheque cashed, and the balances; an empty list is a new bank.
// A transfer fails if it would overdraw its account, or if it bears a cheque
// whose number is not above the last one cashed.
const (
	Accounts       = 4
	OpeningBalance = 100
)

var opNames = []string{"read", "write", "cas", "append", "transfer"}

func (k OpKind) String() string { return opNames[k] }

// Op is one operation on one key. Written values are never 0, which stands for absent.
type Op struct {
	// Kind says what it does, and so which other fields count.
	Kind OpKind
	// From and To are the accounts of a transfer.
	From, To uint8
	// Key is from 0 to Workload.Keys-1.
	Key int64
	// Old is what a CAS expects, or the number of a transfer's cheque, 0 for none.
	Old int64
	// Value is what is written, appended or transferred.
	Value int64
}

// String gives "read k0", "write k0 5", "cas k0 5 6" or "transfer k0 a1 a2 30 cheque 7".
func (op Op) String() string {
	text := fmt.Sprintf("%v k%d", op.Kind, op.Key)
	switch op.Kind {
	case Read:
		return text
	case CAS:
		return fmt.Sprintf("%s %d %d", text, op.Old, op.Value)
	case Transfer:
		if text = fmt.Sprintf("%s a%d a%d %d", text, op.From, op.To, op.Value); op.Old != 0 {
			text += fmt.Sprintf(" cheque %d", op.Old)
		}
		return text
	}
	return fmt.Sprintf("%s %d", text, op.Value)
}

// ScriptedOp is an operation and the earliest time to start it: "1.5s write k0 5".
type ScriptedOp struct {
	// At is the earliest time to start Op.
	At Duration
	Op Op
}

// MarshalText implements encoding.TextMarshaler.
func (s ScriptedOp) MarshalText() ([]byte, error) { return fmt.Append(nil, s.At, " ", s.Op), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *ScriptedOp) UnmarshalText(text []byte) (err error) {
	at, op, _ := strings.Cut(strings.TrimSpace(string(text)), " ")
	if err := s.At.UnmarshalText([]byte(at)); err != nil {
		return err
	}
	s.Op, err = ParseOp(op)
	return err
}

// ParseOp reads what Op.String wrote.
func ParseOp(text string) (Op, error) {
	words := strings.Fields(strings.ToLower(text))
	if len(words) < 2 {
		return Op{}, malformedOp(text)
	}
	kind := slices.Index(opNames, words[0])
	if kind < 0 {
		return Op{}, suggest.Unknown("operation", words[0], opNames)
	}
	op := Op{Kind: OpKind(kind)}
	var from, to int64
	fields := [OpKinds][]*int64{
		Read: {&op.Key}, Write: {&op.Key, &op.Value}, CAS: {&op.Key, &op.Old, &op.Value},
		Append: {&op.Key, &op.Value}, Transfer: {&op.Key, &from, &to, &op.Value},
	}[kind]
	if at := 1 + len(fields); op.Kind == Transfer && slices.Index(words, "cheque") == at {
		words, fields = slices.Delete(words, at, at+1), append(fields, &op.Old)
	}
	if len(words) != 1+len(fields) {
		return Op{}, malformedOp(text)
	}
	for i, field := range fields {
		prefix := map[*int64]string{&op.Key: "k", &from: "a", &to: "a"}[field]
		var err error
		if *field, err = strconv.ParseInt(strings.TrimPrefix(words[1+i], prefix), 10, 64); err != nil {
			return Op{}, malformedOp(text)
		}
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
