package main

import (
	"context"
	"os"
	"slices"

	"github.com/faultline/faultline/harness/internal/compare"
)

// compare leaves out the servers, whose runs are never guided.
func (o *options) compare(ctx context.Context, bugs []*bug) error {
	table := compare.NewTable(os.Stdout, o.startsOf(new(bug)))
	defer table.Finish()
	libraries := slices.DeleteFunc(bugs, func(b *bug) bool { return b.Server })
	return o.forEach(ctx, libraries, func(ctx context.Context, b *bug, buggy program) error {
		return table.Add(b.name, func(search string, start int) (compare.Outcome, error) {
			s, err := o.searchFrom(ctx, b, buggy, start, "--search", search)
			return compare.Outcome{Found: s.hit != nil, Runs: s.seeds, CPU: s.took}, err
		})
	})
}
