package topology

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/plan"
)

// qualities are the levels of a generated quorum set, from the bottom.
var qualities = []string{"LOW", "MEDIUM", "HIGH", critical}

const critical = "CRITICAL"

// domain is the validators of one home domain.
type domain struct {
	name, quality string
	keys          []string
}

// generatedSet builds the set as stellar-core does. A domain needs a majority of its
// validators. A level's entries are its domains and the next lower level, and it
// needs all but a third of them, or all if it is critical.
func (c *config) generatedSet() (set plan.QuorumSet, rated map[string]string, err error) {
	domains, err := c.domains()
	if err != nil {
		return set, nil, err
	}
	var lower []plan.QuorumSet
	for _, quality := range qualities {
		var groups [][]string
		for _, d := range domains {
			if d.quality == quality {
				groups = append(groups, d.keys)
			}
		}
		if len(groups) == 0 {
			continue
		}
		level := overGroups(groups, lower...)
		if quality == critical {
			level.Threshold = len(groups) + len(lower)
		}
		lower = []plan.QuorumSet{level}
	}
	return lower[0], ratings(domains), nil
}

// ratings returns each key's quality, by which leaders are weighed. Where all
// are low nobody could lead, so then there are none.
func ratings(domains []domain) map[string]string {
	if !slices.ContainsFunc(domains, func(d domain) bool { return d.quality != qualities[0] }) {
		return nil
	}
	rated := map[string]string{}
	for _, d := range domains {
		for _, key := range d.keys {
			rated[key] = d.quality
		}
	}
	return rated
}

func (c *config) domains() ([]domain, error) {
	if err := checkSize(len(c.Validators)); err != nil {
		return nil, err
	}
	declared := map[string]string{}
	for i, d := range c.HomeDomains {
		if _, twice := declared[d.HomeDomain]; twice {
			return nil, fmt.Errorf("[[HOME_DOMAINS]] number %d repeats an earlier HOME_DOMAIN", i+1)
		}
		declared[d.HomeDomain] = d.Quality
	}
	var domains []domain
	add := func(v configValidator) error {
		at := slices.IndexFunc(domains, func(d domain) bool { return d.name == v.HomeDomain })
		if at < 0 {
			at, domains = len(domains), append(domains, domain{name: v.HomeDomain, quality: strings.ToUpper(cmp.Or(declared[v.HomeDomain], v.Quality))})
		}
		d := &domains[at]
		d.keys = append(d.keys, v.PublicKey)
		switch {
		case v.HomeDomain == "":
			return errors.New("it lacks a HOME_DOMAIN")
		case !slices.Contains(qualities, d.quality):
			return fmt.Errorf("it or its entry in [[HOME_DOMAINS]] needs a QUALITY of %s", strings.Join(qualities, ", "))
		case declared[d.name] == "" && v.Quality != "" && !strings.EqualFold(v.Quality, d.quality):
			return errors.New("its QUALITY differs from that of an earlier validator of its HOME_DOMAIN")
		}
		return nil
	}
	for i, v := range c.Validators {
		if err := add(v); err != nil {
			return nil, fmt.Errorf("[[VALIDATORS]] number %d: %w", i+1, err)
		}
	}
	if c.IsValidator && c.HomeDomain != "" {
		if err := add(configValidator{PublicKey: self, HomeDomain: c.HomeDomain}); err != nil {
			return nil, fmt.Errorf("NODE_HOME_DOMAIN: %w", err)
		}
	}
	return domains, nil
}
