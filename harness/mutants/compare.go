package main

import (
	"os"

	"github.com/faultline/faultline/harness/internal/compare"
)

// compare has a row for each mutant under each choice of checkers.
func (o *options) compare(mutants []mutant) error {
	columns, err := o.columns()
	if err != nil {
		return err
	}
	table := compare.NewTable(os.Stdout, o.starts)
	defer table.Finish()
	return o.forEach(mutants, func(m *mutant, mutated, sound program) error {
		for _, c := range columns {
			if c.skips(m) {
				continue
			}
			name := m.name
			if c.general {
				name += ", general"
			}
			err := table.Add(name, func(search string, start int) (compare.Outcome, error) {
				s, err := o.search(m, mutated, sound, startingSeed(start), append([]string{"--search", search}, c.flags()...)...)
				return compare.Outcome{Found: s.caught != nil, Runs: s.seeds, CPU: s.cpu}, err
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}
