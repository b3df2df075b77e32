package topology

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/textfile"
)

// jsonNode is a node of either JSON format. Addresses have no field, so they are never held.
type jsonNode struct {
	// Stellarbeat, now called Radar, has these.
	PublicKey      string    `json:"publicKey"`
	Name           string    `json:"name"`
	HomeDomain     string    `json:"homeDomain"`
	OrganizationID string    `json:"organizationId"`
	QuorumSet      *radarSet `json:"quorumSet"`

	// stellar-core has these.
	Node string `json:"node"`
	// QSet has no fixed shape: an entry of it is a key or an inner set.
	QSet any `json:"qset"`
}

type radarSet struct {
	Threshold  int64      `json:"threshold"`
	Validators []string   `json:"validators"`
	Inner      []radarSet `json:"innerQuorumSets"`
}

var errTooDeep = fmt.Errorf("its quorum set nests deeper than %d levels", plan.MaxQuorumDepth)

// maxJSONValues bounds the memory of decoding, which takes some hundred bytes for "{}".
const maxJSONValues = 2 * maxEntries

// readJSON takes a list of nodes, bare or under the key "nodes".
func readJSON(text []byte) (Topology, error) {
	var file struct {
		Nodes []jsonNode `json:"nodes"`
	}
	if bytes.Count(text, []byte("{"))+bytes.Count(text, []byte(",")) > maxJSONValues {
		return Topology{}, fmt.Errorf("the file holds more than %d values", maxJSONValues)
	}
	var err error
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) {
		err = json.Unmarshal(text, &file.Nodes)
	} else {
		err = json.Unmarshal(text, &file)
	}
	if err != nil {
		return Topology{}, locate(err, text)
	}
	if err := checkSize(len(file.Nodes)); err != nil {
		return Topology{}, fmt.Errorf(`%w, in a list that is the whole file or stands under "nodes"`, err)
	}
	// One organisation may have several domains, and some of its nodes none.
	domains := map[string]string{}
	for _, n := range file.Nodes {
		if n.OrganizationID != "" {
			domains[n.OrganizationID] = cmp.Or(domains[n.OrganizationID], n.HomeDomain)
		}
	}
	validators := make([]validator, len(file.Nodes))
	for i, n := range file.Nodes {
		validators[i], err = n.validator()
		if err != nil {
			return Topology{}, fmt.Errorf("node %d of the list: %w", i+1, err)
		}
		validators[i].org = cmp.Or(domains[n.OrganizationID], n.OrganizationID, n.HomeDomain)
	}
	if !slices.ContainsFunc(validators, func(v validator) bool { return countEntries(v.quorum) > 0 }) {
		return Topology{}, errors.New("no node has a quorum set, under quorumSet or qset")
	}
	return assemble(validators)
}

func (n *jsonNode) validator() (v validator, err error) {
	v = validator{key: cmp.Or(n.PublicKey, n.Node), name: n.Name}
	set := n.QuorumSet
	switch {
	case v.key == "":
		return v, errors.New("it has neither publicKey nor node")
	case n.PublicKey != "":
	case !isPublicKey(n.Node):
		return v, fmt.Errorf("its key %w; have stellar-core print full keys", errBadKey)
	case n.QSet != nil:
		set, err = readCoreSet(n.QSet, 0)
		if err != nil {
			return v, err
		}
	}
	if set != nil {
		v.quorum, err = set.convert(0)
	}
	return v, err
}

// readCoreSet reads {"t": 2, "v": [key or inner set, ...]}.
func readCoreSet(value any, depth int) (*radarSet, error) {
	if depth > plan.MaxQuorumDepth {
		return nil, errTooDeep
	}
	object, isObject := value.(map[string]any)
	if !isObject {
		return nil, errors.New("a qset must be an object, and its entries keys or objects")
	}
	t := &table{values: map[string]any{}}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		t.values[strings.ToLower(key)] = object[key]
	}
	threshold := valueOf[float64](t, "t", "a whole number")
	if threshold != math.Trunc(threshold) {
		t.fail(errors.New("t must be a whole number"))
	}
	list := valueOf[[]any](t, "v", "a list")
	if t.err != nil {
		return nil, fmt.Errorf("in its qset, %w", t.err)
	}
	set := &radarSet{Threshold: int64(min(max(threshold, 0), math.MaxInt32))}
	for i, entry := range list {
		key, isKey := entry.(string)
		switch {
		case isKey && !isPublicKey(key):
			return nil, fmt.Errorf("entry %d of its qset %w", i+1, errBadKey)
		case isKey:
			set.Validators = append(set.Validators, key)
		default:
			inner, err := readCoreSet(entry, depth+1)
			if err != nil {
				return nil, err
			}
			set.Inner = append(set.Inner, *inner)
		}
	}
	return set, nil
}

// convert keeps a threshold that cannot be met, which is how crawlers mark an unknown set.
func (s *radarSet) convert(depth int) (plan.QuorumSet, error) {
	size := int64(len(s.Validators) + len(s.Inner))
	q := plan.QuorumSet{Threshold: int(min(s.Threshold, size+1)), Nodes: s.Validators}
	switch {
	case depth > plan.MaxQuorumDepth:
		return q, errTooDeep
	case size > 0 && s.Threshold < 1:
		return q, errors.New("a threshold of its quorum set is missing or below 1")
	case size == 0 && s.Threshold > 0 && s.Threshold <= plan.MaxNodes:
		return q, errors.New("its quorum set has a threshold, but lists no validators")
	}
	for i := range s.Inner {
		inner, err := s.Inner[i].convert(depth + 1)
		if err != nil {
			return q, err
		}
		q.Inner = append(q.Inner, inner)
	}
	return q, nil
}

// locate describes a decoding error by its line, without quoting the file.
func locate(err error, text []byte) error {
	line := func(offset int64) int { return textfile.Line(text, int(offset)) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		if strings.Contains(syntax.Error(), "depth") {
			return fmt.Errorf("line %d: the JSON is nested too deep", line(syntax.Offset))
		}
		if int(syntax.Offset) >= len(text) {
			return fmt.Errorf("line %d: the JSON is cut short or ends wrongly", line(syntax.Offset))
		}
		return fmt.Errorf("line %d: this is not valid JSON, which allows no comments, trailing commas or second value", line(syntax.Offset))
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: %w", line(mismatch.Offset), wrongType(mismatch))
	}
	return err
}

func wrongType(mismatch *json.UnmarshalTypeError) error {
	wanted := map[reflect.Kind]string{reflect.Int64: "a whole number", reflect.String: "a string", reflect.Slice: "a list"}
	return fmt.Errorf("%s must be %s", cmp.Or(mismatch.Field, "each entry"), cmp.Or(wanted[mismatch.Type.Kind()], "an object"))
}
