// Package jepsen reads the histories that Jepsen writes, as EDN, JSON, JSON Lines
// or a text log, and writes the history of a run as Jepsen's EDN.
//
// It is no part of the Go API.
package jepsen

import (
	"slices"
	"strings"

	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/internal/suggest"
	"github.com/faultline/faultline/workloads"
)

// Model says what the operations of a history mean.
type Model struct {
	Name string
	// workload is the one whose runs are exported for this model, if any.
	workload  string
	functions []string
	// tuple reports whether an invocation's value, a pair, must be a key and a value.
	tuple func(f string, pair value) bool
	// translate checks the operations' values, and prepares them for judging.
	translate func(m *Model, operations []operation) (judge, error)
}

type judge func(*linear.Import, linear.Options) finding.Finding

var models = []Model{
	{Name: "cas-register", workload: workloads.Register, functions: []string{"read", "write", "cas"}, tuple: registerTuple, translate: translateStore},
	{Name: "kv", functions: []string{"get", "put", "append"}, tuple: anyPair, translate: translateKV},
	{Name: "multi-register", functions: []string{"txn"}, tuple: txnTuple, translate: translateTxns},
	{Name: "mutex", functions: []string{"acquire", "release"}, tuple: anyPair, translate: translateMutex},
	{Name: "append", workload: workloads.Append, functions: []string{"read", "append"}, tuple: readTuple, translate: translateStore},
	{Name: "set", workload: workloads.Set, functions: []string{"read", "add"}, tuple: readTuple, translate: translateStore},
	{Name: "bank", workload: workloads.Bank, functions: []string{"read", "transfer"}, tuple: anyPair, translate: translateStore},
}

func anyPair(string, value) bool { return true }

// Models lists the names of the models.
func Models() []string {
	names := make([]string, len(models))
	for i := range models {
		names[i] = models[i].Name
	}
	return names
}

// FindModel returns the model with that name.
func FindModel(name string) (*Model, error) {
	if i := slices.Index(Models(), strings.ToLower(name)); i >= 0 {
		return &models[i], nil
	}
	return nil, suggest.Unknown("model", name, Models())
}
