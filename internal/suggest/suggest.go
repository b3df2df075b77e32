// Package suggest matches the names that people type with the known ones.
package suggest

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const (
	maxListed = 30
	// longestName is the most of a name that is compared and quoted.
	longestName = 100
)

// Spelling returns the known name that differs from name in letter case at most, or else name.
func Spelling[Name ~string](name Name, known []Name) Name {
	at := slices.IndexFunc(known, func(k Name) bool { return strings.EqualFold(string(k), string(name)) })
	if at < 0 || slices.Contains(known, name) {
		return name
	}
	return known[at]
}

// UnknownError is what Unknown returns.
type UnknownError struct {
	Kind, Name string
	advice     string
}

func (e *UnknownError) Error() string {
	return fmt.Sprintf("unknown %s %q; %s", e.Kind, e.Name, e.advice)
}

// Unknown says that name is no known kind of thing, and offers the nearest known
// name or, where none is near, the list.
func Unknown[Name ~string](kind string, name Name, known []Name) error {
	names := make([]string, len(known))
	for i := range known {
		names[i] = string(known[i])
	}
	typed := string(name[:min(len(name), longestName)])
	return &UnknownError{Kind: kind, Name: typed, advice: advise(typed, names)}
}

// Nearest returns the known name of which name may be a misspelling, or "" if none is near.
func Nearest(name string, known []string) (nearest string) {
	letters := utf8.RuneCountInString(name)
	best := min(letters/3+2, letters)
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if distance < best {
			nearest = candidate
			best = distance
		}
	}
	return nearest
}

func advise(name string, known []string) string {
	nearest := Nearest(name, known)
	switch {
	case nearest != "" && strings.EqualFold(name, nearest):
		return fmt.Sprintf("did you mean %q? Letter case counts here", nearest)
	case nearest != "":
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(known) == 0:
		return "there are none here"
	case len(known) > maxListed:
		known = append(known[:maxListed], "...")
	}
	return "choose from " + strings.Join(known, ", ")
}
