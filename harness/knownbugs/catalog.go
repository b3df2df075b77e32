package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/internal/known"
	"github.com/faultline/faultline/internal/suggest"
	"github.com/faultline/faultline/internal/tomlfile"
)

const (
	catalogFolder = "harness/knownbugs/catalog"
	plansFolder   = "harness/knownbugs/plans"
)

// bug is a file of the catalog. docs/known-bugs.md describes its keys.
type bug struct {
	ID      string `toml:"id"`
	Summary string `toml:"summary"`
	Source  string `toml:"source"`
	Example string `toml:"example"`
	Server  bool   `toml:"server"`
	// Module is empty for a server that is installed as a package.
	Module    string   `toml:"module"`
	Version   string   `toml:"version"`
	Tags      []string `toml:"tags"`
	Fixed     string   `toml:"fixed"`
	FixedTags []string `toml:"fixed_tags"`
	// Symptoms are entries of a --known file.
	Symptoms []string `toml:"symptoms"`
	// Without names kinds of fault that the bug does not need, and that could give its symptom for another reason.
	Without []string `toml:"without"`
	// Unless names checkers whose violation is another bug, which could give the symptom too.
	Unless []string `toml:"unless"`
	// Flags go to the search, and FixedFlags to that of the fixed version.
	Flags      []string `toml:"flags"`
	FixedFlags []string `toml:"fixed_flags"`

	name     string
	symptoms known.List
}

// load returns the bugs that have one of the names as their name, id or example, or all of them for no name.
func load(folder string, names []string) ([]*bug, error) {
	files, _ := filepath.Glob(filepath.Join(folder, "*.toml")) // The pattern is well formed.
	if len(files) == 0 {
		return nil, fmt.Errorf("there is no bug in %s; run this from the root of the repository", folder)
	}
	var bugs []*bug
	var choices []string
	for _, file := range files {
		b, err := loadBug(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		labels := []string{b.name, b.ID, b.Example}
		choices = append(choices, labels...)
		if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return slices.Contains(labels, name) }) {
			bugs = append(bugs, b)
		}
	}
	slices.Sort(choices)
	for _, name := range names {
		if !slices.Contains(choices, name) {
			return nil, suggest.Unknown("bug", name, slices.Compact(choices))
		}
	}
	// L10 comes after L9.
	slices.SortFunc(bugs, func(a, b *bug) int {
		return cmp.Or(cmp.Compare(a.ID[0], b.ID[0]), cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID))
	})
	return bugs, nil
}

func loadBug(file string) (*bug, error) {
	text, err := tomlfile.Load(file)
	if err != nil {
		return nil, err
	}
	b := &bug{name: strings.TrimSuffix(filepath.Base(file), ".toml")}
	if err := tomlfile.Decode(text, b); err != nil {
		return nil, err
	}
	switch {
	case slices.Contains([]string{b.ID, b.Summary, b.Source, b.Example, b.Version}, "") || len(b.Symptoms) == 0:
		return nil, errors.New("it needs id, summary, source, example, version and symptoms")
	case b.Module == "" && (!b.Server || b.Fixed != ""):
		return nil, errors.New("it needs a module, unless it is an installed server without a fixed version")
	}
	for _, line := range b.Symptoms {
		entry, err := known.Parse(line)
		if err != nil {
			return nil, fmt.Errorf("symptoms: %w", err)
		}
		b.symptoms = append(b.symptoms, entry)
	}
	return b, nil
}

// symptomIn returns the finding by which the run shows the bug, or nil. One outside the fault model shows no bug.
func (b *bug) symptomIn(run *finding.Run) *finding.Finding {
	if slices.ContainsFunc(b.Without, func(kind string) bool { return run.Faults[kind] > 0 }) {
		return nil
	}
	if slices.ContainsFunc(run.Findings, b.isAnotherBug) {
		return nil
	}
	for i, f := range run.Findings {
		if f.Assumption == "" && slices.ContainsFunc(b.symptoms, func(e known.Entry) bool { return e.Shows(run, f) }) {
			return &run.Findings[i]
		}
	}
	return nil
}

func (b *bug) isAnotherBug(f finding.Finding) bool {
	return f.Verdict == finding.Violation && slices.Contains(b.Unless, f.Checker)
}

func (b *bug) planFile() string { return filepath.Join(plansFolder, b.name+".toml") }

func (b *bug) hasFix() bool { return b.Fixed != "" || len(b.FixedFlags) > 0 }
