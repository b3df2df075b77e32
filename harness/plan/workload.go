package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/faultline/faultline/internal/suggest"
)

// Workload says what the clients do.
type Workload struct {
	Name string `toml:"name"`
	Keys int    `toml:"keys"`
	// Timeout is how long a client waits before it calls an outcome unknown.
	Timeout Duration `toml:"timeout"`
	// Retry is how long a client waits before it sends a command again.
	Retry Duration `toml:"retry"`
	// LocalReads lets one node answer a read from its own state, past the log.
	// Such reads can be stale: the mode exists to show the checker at work.
	LocalReads bool `toml:"local_reads,omitempty"`
}

// Client has one operation open at a time. It runs Script, or without one
// draws operations from its own random stream, on average one each Every.
type Client struct {
	Name   string       `toml:"name"`
	Every  Duration     `toml:"every,omitempty"`
	Script []ScriptedOp `toml:"script,multiline,omitempty"`
}

// OpKind is an operation of the replicated store.
type OpKind uint8

// The operations. Each key holds a list of numbers, empty at first; a register
// is a list of one.
const (
	Read   OpKind = iota // returns the list
	Write                // replaces the list with Value
	CAS                  // a Write that fails unless the list is just Old, or empty for an Old of 0
	Append               // adds Value to the end
	OpKinds
)

var opNames = []string{"read", "write", "cas", "append"}

func (k OpKind) String() string { return opNames[k] }

// Op is one operation on one key. Written values are never 0, which stands for absent.
type Op struct {
	Kind  OpKind
	Key   int64
	Old   int64
	Value int64
}

// arguments lists the fields that the operation uses, in the order of its text.
func (op *Op) arguments() []*int64 {
	switch op.Kind {
	case Read:
		return nil
	case CAS:
		return []*int64{&op.Old, &op.Value}
	default:
		return []*int64{&op.Value}
	}
}

// String gives "read k0", "write k0 5" or "cas k0 5 6".
func (op Op) String() string {
	text := fmt.Sprintf("%v k%d", op.Kind, op.Key)
	for _, argument := range op.arguments() {
		text += " " + strconv.FormatInt(*argument, 10)
	}
	return text
}

// ScriptedOp is an operation and the earliest time to start it: "1.5s write k0 5".
type ScriptedOp struct {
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
	malformed := fmt.Errorf("operation %q: write it like \"read k0\", \"write k0 5\" or \"cas k0 5 6\"", text)
	words := strings.Fields(strings.ToLower(text))
	if len(words) < 2 {
		return Op{}, malformed
	}
	kind := slices.Index(opNames, words[0])
	if kind < 0 {
		return Op{}, suggest.Unknown("operation", words[0], opNames)
	}
	op := Op{Kind: OpKind(kind)}
	fields := append([]*int64{&op.Key}, op.arguments()...)
	if len(words) != 1+len(fields) {
		return Op{}, malformed
	}
	for i, field := range fields {
		var err error
		if *field, err = strconv.ParseInt(strings.TrimPrefix(words[1+i], "k"), 10, 64); err != nil {
			return Op{}, malformed
		}
	}
	return op, nil
}
