package plan

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// MaxQuorumDepth is the deepest nesting of a quorum set; the root has depth 0.
const MaxQuorumDepth = 4

// QuorumSet is a threshold over nodes and inner sets. A file spells it as
// "2 of (a, b, 2 of (c, d, e))". It is data only: nodes and checkers each
// bring their own logic, so that one bug cannot affect both.
type QuorumSet struct {
	// Threshold is how many of Nodes and Inner together are needed.
	Threshold int
	Nodes     []string
	Inner     []QuorumSet
}

// ByzantineQuorum returns the set that needs N-f of N nodes, f being (N-1)/3.
func ByzantineQuorum(nodes []string) QuorumSet {
	return QuorumSet{Threshold: len(nodes) - (len(nodes)-1)/3, Nodes: nodes}
}

// MajorityQuorum returns the set that needs more than half of the nodes.
func MajorityQuorum(nodes []string) QuorumSet {
	return QuorumSet{Threshold: len(nodes)/2 + 1, Nodes: nodes}
}

// Everyone lists the nodes at every level.
func (q QuorumSet) Everyone() []string {
	names := append([]string(nil), q.Nodes...)
	for _, inner := range q.Inner {
		names = append(names, inner.Everyone()...)
	}
	return names
}

func (q QuorumSet) String() string {
	entries := append([]string(nil), q.Nodes...)
	for _, inner := range q.Inner {
		entries = append(entries, inner.String())
	}
	return fmt.Sprintf("%d of (%s)", q.Threshold, strings.Join(entries, ", "))
}

// MarshalText implements encoding.TextMarshaler.
func (q QuorumSet) MarshalText() ([]byte, error) { return []byte(q.String()), nil }

// longestQuorumText is far more than MaxNodes of the longest names take.
const longestQuorumText = 1 << 20

var spacedOut = strings.NewReplacer("(", " ( ", ")", " ) ", ",", " , ")

// UnmarshalText implements encoding.TextUnmarshaler.
func (q *QuorumSet) UnmarshalText(text []byte) error {
	if len(text) > longestQuorumText {
		return fmt.Errorf("quorum set %.80q is longer than %d MiB", text, longestQuorumText>>20)
	}
	set, rest, err := parseQuorumSet(strings.Fields(spacedOut.Replace(string(text))), 0)
	if err == nil && len(rest) > 0 {
		err = fmt.Errorf("%q follows the last bracket", rest[0])
	}
	if err != nil {
		return fmt.Errorf("quorum set %.80q: %w; write it like \"2 of (a, b, 1 of (c, d))\"", text, err)
	}
	*q = set
	return nil
}

func opensQuorumSet(tokens []string) bool {
	return len(tokens) >= 3 && strings.EqualFold(tokens[1], "of") && tokens[2] == "("
}

func parseQuorumSet(tokens []string, depth int) (q QuorumSet, rest []string, err error) {
	if depth > MaxQuorumDepth {
		return q, nil, fmt.Errorf("it nests deeper than %d levels", MaxQuorumDepth)
	}
	if !opensQuorumSet(tokens) {
		return q, nil, errors.New(`it does not start with a threshold and "of ("`)
	}
	q.Threshold, err = strconv.Atoi(tokens[0])
	if err != nil {
		return q, nil, fmt.Errorf("the threshold %q is not a whole number", tokens[0])
	}
	for rest = tokens[3:]; len(rest) > 0; {
		switch {
		case rest[0] == ")":
			return q, rest[1:], nil
		case rest[0] == ",":
			rest = rest[1:]
		case rest[0] == "(":
			return q, nil, errors.New("an inner set lacks its threshold")
		case opensQuorumSet(rest):
			var inner QuorumSet
			inner, rest, err = parseQuorumSet(rest, depth+1)
			if err != nil {
				return q, nil, err
			}
			q.Inner = append(q.Inner, inner)
		default:
			q.Nodes = append(q.Nodes, rest[0])
			rest = rest[1:]
		}
	}
	return q, nil, errors.New("a bracket is not closed")
}
