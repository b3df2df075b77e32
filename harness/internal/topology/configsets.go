package topology

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/quorum"
)

// explicitSet reads [QUORUM_SET] or a table below it.
func (n *keyNames) explicitSet(values map[string]any, path string, depth int) (plan.QuorumSet, error) {
	const defaultPercent = 67
	if depth > plan.MaxQuorumDepth {
		return plan.QuorumSet{}, errTooDeep
	}
	var set plan.QuorumSet
	t := &table{values: values}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		below, isTable := values[key].(map[string]any)
		switch {
		case slices.Contains(quorumSetKeys, key):
		case !isTable:
			t.fail(unknownKey(key, quorumSetKeys))
		default:
			inner, err := n.explicitSet(below, path+"."+plainName(key), depth+1)
			if err != nil {
				return set, err
			}
			set.Inner = append(set.Inner, inner)
		}
	}
	percent := t.number("THRESHOLD_PERCENT", defaultPercent)
	if percent < 1 || percent > 100 {
		t.fail(errors.New("THRESHOLD_PERCENT must be from 1 to 100"))
	}
	keys, err := n.resolveAll("VALIDATORS", t.texts("VALIDATORS"))
	t.fail(err)
	set.Nodes = keys
	switch {
	case t.err != nil:
		return set, fmt.Errorf("[%s]: %w", path, t.err)
	case entries(set) == 0:
		return set, fmt.Errorf("[%s] lists no VALIDATORS", path)
	}
	set.Threshold = (entries(set)*int(percent) + 99) / 100
	return set, nil
}

// quality is a level of a generated quorum set.
type quality int

const (
	noQuality quality = iota
	low
	medium
	high
	critical
)

func (q quality) String() string { return [...]string{"", "LOW", "MEDIUM", "HIGH", "CRITICAL"}[q] }

func allLow(members []configValidator) bool {
	return !slices.ContainsFunc(members, func(v configValidator) bool { return v.quality > low })
}

// domain is the validators of one home domain and one quality.
type domain struct {
	name    string
	quality quality
	keys    []string
}

// generateSet builds the set as stellar-core does. A domain needs a majority of its
// validators. A level's entries are its domains and the next lower level, and it
// needs all but a third of them, or all if it is critical.
func (c *config) generateSet(members []configValidator) (plan.QuorumSet, error) {
	if len(members) == 0 {
		return plan.QuorumSet{}, nil
	}
	if err := checkSize(len(members)); err != nil {
		return plan.QuorumSet{}, err
	}
	domains := groupByDomain(members)
	if err := c.checkDomains(domains); err != nil {
		return plan.QuorumSet{}, err
	}
	var lower []plan.QuorumSet
	for q := low; q <= critical; q++ {
		var groups [][]string
		for _, d := range domains {
			if d.quality == q {
				groups = append(groups, d.keys)
			}
		}
		if len(groups) == 0 {
			continue
		}
		level := overGroups(groups, lower...)
		if q == critical {
			level.Threshold = entries(level)
		}
		lower = []plan.QuorumSet{level}
	}
	return quorum.Unwrap(lower[0]), nil
}

func groupByDomain(members []configValidator) (domains []domain) {
	for _, v := range members {
		at := slices.IndexFunc(domains, func(d domain) bool { return d.name == v.homeDomain && d.quality == v.quality })
		if at < 0 {
			at = len(domains)
			domains = append(domains, domain{name: v.homeDomain, quality: v.quality})
		}
		domains[at].keys = append(domains[at].keys, v.key)
	}
	return domains
}

func (c *config) checkDomains(domains []domain) error {
	const leastIfHigh = 3
	// stellar-core notices two qualities in a domain only where they meet in this order. Elsewhere it makes two inner sets.
	sorted := slices.SortedFunc(slices.Values(domains), func(a, b domain) int {
		return cmp.Or(cmp.Compare(b.quality, a.quality), cmp.Compare(a.name, b.name))
	})
	for i, d := range sorted {
		if i+1 < len(sorted) && sorted[i+1].name == d.name {
			return fmt.Errorf("the validators of %s differ in QUALITY", plainName(d.name))
		}
		if d.quality >= high && len(d.keys) < leastIfHigh && !c.skipQualityChecks {
			return fmt.Errorf("%s has QUALITY %s, which takes at least %d validators, not %d", plainName(d.name), d.quality, leastIfHigh, len(d.keys))
		}
	}
	return nil
}
