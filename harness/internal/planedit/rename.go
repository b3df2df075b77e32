package planedit

import (
	"maps"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/plan"
)

// Renamer applies rename to a list of names, and leaves out those that become empty.
func Renamer(rename func(string) string) func([]string) []string {
	return func(names []string) (renamed []string) {
		for _, name := range names {
			name = rename(name)
			if name != "" {
				renamed = append(renamed, name)
			}
		}
		return renamed
	}
}

// RenamedFault returns the fault with new names in its targets, groups, links, splits and parameters.
// Rename may leave names out; false then says that the fault is aimed at nobody.
func RenamedFault(old plan.Fault, rename func([]string) []string) (plan.Fault, bool) {
	renameGroups := func(groups [][]string) (renamed [][]string) {
		for _, group := range groups {
			group = rename(group)
			if len(group) > 0 {
				renamed = append(renamed, group)
			}
		}
		return renamed
	}
	f := old
	f.Target = rename(old.Target)
	f.Groups = renameGroups(old.Groups)
	f.Params = RenamedSettings(old.Params, rename)
	f.Links = nil
	for _, link := range old.Links {
		ends := rename(plan.ParseLink(link))
		if len(ends) == 2 {
			f.Links = append(f.Links, plan.FormatLink(ends[0], ends[1]))
		}
	}
	f.Splits = nil
	for _, split := range old.Splits {
		f.Splits = append(f.Splits, plan.FormatSplit(renameGroups(plan.ParseSplit(split))))
	}
	lostTargets := len(old.Target) > 0 && len(f.Target) == 0
	lostSides := len(old.Groups)+len(old.Links) > 0 && len(f.Groups)+len(f.Links) == 0
	return f, !lostTargets && !lostSides
}

// RenamedSettings follows the names into settings that list nodes, such as a leader schedule.
func RenamedSettings(settings plan.Settings, rename func([]string) []string) plan.Settings {
	settings = maps.Clone(settings)
	for key, value := range settings {
		words := strings.Fields(strings.ReplaceAll(string(value), ",", " "))
		renamed := rename(words)
		if !slices.Equal(words, renamed) {
			settings[key] = plan.Setting(strings.Join(renamed, " "))
		}
	}
	return settings
}
