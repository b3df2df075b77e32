// Package suggest words the error for a name that is not among the known ones.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const mostListed = 30

// Unknown says that name is no known kind of thing, and offers the nearest known
// name or, where none is near, the list.
func Unknown[Name ~string](kind string, name Name, known []Name) error {
	var nearest Name
	best := len(name)/3 + 2
	listed := make([]string, 0, len(known))
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(string(name)), strings.ToLower(string(candidate)))
		if distance < best && distance < len(name) {
			nearest, best = candidate, distance
		}
		listed = append(listed, string(candidate))
	}
	switch {
	case nearest != "":
		return fmt.Errorf("unknown %s %q; did you mean %q?", kind, name, nearest)
	case len(listed) == 0:
		return fmt.Errorf("unknown %s %q; there are none here", kind, name)
	case len(listed) > mostListed:
		listed = append(listed[:mostListed], "...")
	}
	return fmt.Errorf("unknown %s %q; choose from %s", kind, name, strings.Join(listed, ", "))
}
