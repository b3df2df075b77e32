// Package jepsen reads the histories that Jepsen writes, as EDN, JSON, JSON Lines
// or a text log, and writes the history of a run as Jepsen's EDN.
// A workload needs only its Format.
package jepsen

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"unicode"

	"github.com/faultline/faultline/checker/isolation"
	"github.com/faultline/faultline/internal/suggest"
)

// The names of the models that are told apart here.
const (
	bankModel          = "bank"
	casRegisterModel   = "cas-register"
	listAppendModel    = "list-append"
	multiRegisterModel = "multi-register"
	rwRegisterModel    = "rw-register"
)

// Model says what the operations of a history mean.
type Model struct {
	// Name is what --model calls it.
	Name string
	// functions is nil for transactions, whose :f says nothing.
	functions   []string
	newRecorder func(*Model) recorder
	// register is the format of a single register, or nil.
	register *Format

	takesInitial, initialGiven bool
	initial                    value
	// level is empty unless the model is Elle's.
	level            isolation.Level
	negativeBalances bool
	// total is what a bank holds, or nil if that was not given.
	total *big.Int
}

// Models is a choice of models.
type Models []Model

// NewModels returns, by name, the models that need no workload and those of the formats that have one.
func NewModels(formats ...*Format) Models {
	models := Models{
		{Name: "kv", functions: []string{"get", "put", "append"}, takesInitial: true, newRecorder: keepWhole(anyPair, linearizable(translateKV, nil))},
		{Name: "mutex", functions: []string{"acquire", "release"}, newRecorder: keepWhole(anyPair, linearizable(translateMutex, nil))},
		{Name: multiRegisterModel, takesInitial: true, newRecorder: newTransactions},
		{Name: rwRegisterModel, takesInitial: true, level: isolation.StrictSerializable, newRecorder: newTransactions},
		{Name: listAppendModel, level: isolation.StrictSerializable, newRecorder: newTransactions},
	}
	for _, format := range formats {
		if format.Model != "" && !slices.Contains(models.Names(), format.Model) {
			models = append(models, format.model())
		}
	}
	register := slices.IndexFunc(formats, func(f *Format) bool { return f.Model == casRegisterModel })
	for i := 0; i < len(models) && register >= 0; i++ {
		models[i].register = formats[register]
	}
	slices.SortFunc(models, func(a, b Model) int { return cmp.Compare(a.Name, b.Name) })
	return models
}

func anyPair(string, value) bool { return true }

// Names lists the names of the models.
func (models Models) Names() []string {
	names := make([]string, len(models))
	for i := range models {
		names[i] = models[i].Name
	}
	return names
}

// lacking holds the models of Jepsen, Knossos, elle-cli and Maelstrom that Faultline
// does not have, each with the one that reads its histories, if any does.
var lacking = map[string]string{
	"register": casRegisterModel, "lin-kv": casRegisterModel, "set-full": "set", "g-set": "set",
	"txn-list-append": listAppendModel, "txn-rw-register": rwRegisterModel, "wr": rwRegisterModel, "long-fork": rwRegisterModel,
	"counter": "", "g-counter": "", "pn-counter": "", "queue": "", "total-queue": "", "fifo-queue": "", "unordered-queue": "",
	"comments": "", "sequential": "", "causal": "", "causal-reverse": "", "monotonic": "", "unique-ids": "", "broadcast": "", "kafka": "",
}

// Find returns the model with that name.
func (models Models) Find(name string) (*Model, error) {
	lower := strings.ToLower(name)
	i := slices.Index(models.Names(), lower)
	nearest, isJepsens := lacking[lower]
	switch {
	case i >= 0:
		return &models[i], nil
	case nearest != "":
		return nil, fmt.Errorf("there is no model %q in Faultline; %q reads such histories, and demands that they be linearizable", name, nearest)
	case isJepsens:
		return nil, fmt.Errorf("there is no model %q in Faultline, only %s", name, strings.Join(models.Names(), ", "))
	}
	return nil, suggest.Unknown("model", name, models.Names())
}

// SetInitial says what each register holds at the start, in EDN. A bare word is a string.
func (m *Model) SetInitial(text string) error {
	if !m.takesInitial {
		return fmt.Errorf("the model %s has no registers", m.Name)
	}
	v, err := parseValue(text)
	problem, isMalformed := errors.AsType[*malformedError](err)
	switch {
	case isMalformed:
		return fmt.Errorf(`%q is not an EDN value, such as 0, nil or "": %s`, text, problem.Reason)
	case v.isCollection() && m.Name == "kv":
		return fmt.Errorf("the kv model holds strings, not %s", brief(v.String()))
	case v.kind != atomKind || v.text == "true" || v.text == "false":
	case v.text == "null":
		v = value{}
	case unicode.IsLetter([]rune(v.text)[0]):
		// The shell has taken the quotes.
		v.kind = stringKind
	}
	m.initial = v
	m.initialGiven = true
	return nil
}

// Consistencies lists the isolation levels, with the default first.
func Consistencies() (names []string) {
	for _, level := range isolation.Levels() {
		names = append(names, string(level))
	}
	return names
}

// SetConsistency chooses the isolation level that transactions must meet.
func (m *Model) SetConsistency(name string) error {
	level := suggest.Spelling(isolation.Level(strings.TrimPrefix(name, ":")), isolation.Levels())
	if level == "strong-serializable" {
		// Elle has both names.
		level = isolation.StrictSerializable
	}
	switch {
	case m.level == "":
		return fmt.Errorf("this flag is for the models %s and %s, not %s", listAppendModel, rwRegisterModel, m.Name)
	case !slices.Contains(isolation.Levels(), level):
		return fmt.Errorf("there is no level %q in Faultline, only %s", name, strings.Join(Consistencies(), ", "))
	}
	m.level = level
	return nil
}

// AllowNegativeBalances lets the accounts of Jepsen's bank be overdrawn.
func (m *Model) AllowNegativeBalances() error {
	m.negativeBalances = true
	return m.mustBeBank()
}

// SetTotal says what the balances of Jepsen's bank must add up to.
func (m *Model) SetTotal(total int64) error {
	m.total = big.NewInt(total)
	return m.mustBeBank()
}

func (m *Model) mustBeBank() error {
	if m.Name != bankModel {
		return fmt.Errorf("this flag is for the model %s, not %s", bankModel, m.Name)
	}
	return nil
}
