package plan

import (
	"fmt"
	"strconv"
	"strings"
)

// OpKind is a kind of operation.
type OpKind uint8

// The kinds of operation. Each key of the store holds a list of numbers, empty at
// first; a register is a list of one.
const (
	Read     OpKind = iota // returns the list
	Write                  // replaces the list with Value
	CAS                    // a Write that fails unless the list is just Old, or empty for an Old of 0
	Append                 // adds Value to the end
	Transfer               // moves Value between two accounts of a bank
	Custom                 // is what its Text says, and means what its workload says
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

var opNames = []string{"read", "write", "cas", "append", "transfer", "custom"}

func (k OpKind) String() string { return opNames[k] }

// Op is one operation. Written values are never 0, which stands for absent.
type Op struct {
	// Kind says what it does, and so which other fields count.
	Kind OpKind
	// From and To are the accounts of a transfer.
	From, To uint8
	// Key is from 0 to Workload.Keys-1. A Custom operation has its first key here.
	Key int64
	// Old is what a CAS expects, or the number of a transfer's cheque, 0 for none.
	Old int64
	// Value is what is written, appended or transferred. A Custom operation has its first number here.
	Value int64
	// Text is the whole of a Custom operation. See NewOp.
	Text string
}

// NewOp returns the operation whose printed form is the formatted text, as in
// NewOp("move k%d k%d %d", from, to, amount). The first word names the operation.
// Of the others, one like "k3" is a key, one like "5" is a number, and any other
// is data that only the workload reads. It panics where ParseOp gives an error.
func NewOp(format string, args ...any) Op {
	op, err := ParseOp(fmt.Sprintf(format, args...))
	if err != nil {
		panic(err)
	}
	return op
}

// Name is the first word of the operation's printed form.
func (op Op) Name() string {
	if op.Kind != Custom {
		return op.Kind.String()
	}
	name, _, _ := strings.Cut(op.Text, " ")
	return name
}

// IsRead reports whether the operation can change nothing. A Custom one says so by a name that begins with "read-".
func (op Op) IsRead() bool {
	return op.Kind == Read || op.Kind == Custom && strings.HasPrefix(op.Text, "read-")
}

// Keys lists the keys that the operation names, in its order.
func (op Op) Keys() (keys []int64) {
	if op.Kind != Custom {
		return []int64{op.Key}
	}
	for _, word := range strings.Fields(op.Text)[1:] {
		key, isKey := ParseKey(word)
		if isKey {
			keys = append(keys, key)
		}
	}
	return keys
}

// String gives "read k0", "write k0 5", "cas k0 5 6", "transfer k0 a1 a2 30 cheque 7", or the Text.
func (op Op) String() string {
	switch {
	case op.Kind == Custom:
		return op.Text
	case op.Kind == Read:
		return fmt.Sprintf("read k%d", op.Key)
	case op.Kind == CAS:
		return fmt.Sprintf("cas k%d %d %d", op.Key, op.Old, op.Value)
	case op.Kind == Transfer && op.Old != 0:
		return fmt.Sprintf("transfer k%d a%d a%d %d cheque %d", op.Key, op.From, op.To, op.Value, op.Old)
	case op.Kind == Transfer:
		return fmt.Sprintf("transfer k%d a%d a%d %d", op.Key, op.From, op.To, op.Value)
	}
	return fmt.Sprintf("%v k%d %d", op.Kind, op.Key, op.Value)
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
func (s *ScriptedOp) UnmarshalText(text []byte) error {
	at, op, _ := strings.Cut(strings.TrimSpace(string(text)), " ")
	err := s.At.UnmarshalText([]byte(at))
	if err != nil {
		return err
	}
	s.Op, err = ParseOp(op)
	return err
}

// Renumber returns the operation with other keys and other values. It leaves
// alone the numbers of a transfer, which mean more than their identity.
func (op Op) Renumber(key, value func(int64) int64) Op {
	if op.Kind != Custom {
		op.Key = key(op.Key)
		if op.Kind != Transfer {
			op.Old = value(op.Old)
			op.Value = value(op.Value)
		}
		return op
	}
	words := strings.Fields(op.Text)
	for i := 1; i < len(words); i++ {
		oldKey, isKey := ParseKey(words[i])
		number, err := strconv.ParseInt(words[i], 10, 64)
		if isKey {
			words[i] = fmt.Sprint("k", key(oldKey))
		} else if err == nil {
			words[i] = fmt.Sprint(value(number))
		}
	}
	return NewOp("%s", strings.Join(words, " "))
}
