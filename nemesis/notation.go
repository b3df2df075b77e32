package nemesis

import (
	"strings"
)

const linkArrow = " -> "

// parseLink returns the names at the ends of "a -> b": two, if it is well formed.
func parseLink(link string) []string {
	ends := strings.Split(link, strings.TrimSpace(linkArrow))
	for i := range ends {
		ends[i] = strings.TrimSpace(ends[i])
	}
	return ends
}

// FormatSplit writes groups as "a b | c d".
func FormatSplit(groups [][]string) string {
	sides := make([]string, len(groups))
	for i, group := range groups {
		sides[i] = strings.Join(group, " ")
	}
	return strings.Join(sides, " | ")
}

// parseSplit undoes FormatSplit, and takes commas between names too.
func parseSplit(split string) (groups [][]string) {
	for side := range strings.SplitSeq(strings.ReplaceAll(split, ",", " "), "|") {
		if names := strings.Fields(side); len(names) > 0 {
			groups = append(groups, names)
		}
	}
	return groups
}
