package nemesis

import (
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/plan"
)

// Renamed returns the fault with new names in its targets, groups, links and splits.
// Rename may leave names out; false then says that the fault is aimed at nobody.
func Renamed(f plan.Fault, rename func([]string) []string) (plan.Fault, bool) {
	groups := func(groups [][]string) (renamed [][]string) {
		for _, group := range groups {
			if group = rename(group); len(group) > 0 {
				renamed = append(renamed, group)
			}
		}
		return renamed
	}
	old := f
	f.Target, f.Groups, f.Links, f.Splits = rename(old.Target), groups(old.Groups), nil, slices.Clone(old.Splits)
	for _, link := range old.Links {
		if ends := rename(parseLink(link)); len(ends) == 2 {
			f.Links = append(f.Links, strings.Join(ends, linkArrow))
		}
	}
	for i, split := range old.Splits {
		f.Splits[i] = FormatSplit(groups(parseSplit(split)))
	}
	emptied := func(before, after int) bool { return before > 0 && after == 0 }
	return f, !emptied(len(old.Target), len(f.Target)) && !emptied(len(old.Groups)+len(old.Links), len(f.Groups)+len(f.Links))
}
