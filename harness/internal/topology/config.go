package topology

import (
	"errors"
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/quorum"
)

// The config files read a stellar-core.cfg by the rules of stellar-core's
// src/main/Config.cpp. What it cannot read is an error here. What it reads but
// will not start on is a warning, since the quorum set is clear all the same.
// The file also holds secrets and commands, so no message quotes a value from it,
// other than a name or a domain that has been through plainName.

// config is the part of a stellar-core.cfg that bears on the quorum set.
type config struct {
	// seed is "SECRET" or "SECRET name".
	seed        string
	isValidator bool
	homeDomain  string
	// keyLists holds the lists in which a key can be given a name.
	keyLists map[string][]string
	// quorumSet has no fixed shape: its inner sets go by any name.
	quorumSet map[string]any
	// domainQualities holds [[HOME_DOMAINS]].
	domainQualities map[string]quality
	validators      []configValidator

	unsafeQuorum bool
	// failureSafety is automatic unless the file sets it.
	failureSafety int64
	// skipQualityChecks lifts what stellar-core asks of high and critical validators.
	skipQualityChecks bool
}

const automatic = -1

// configValidator is an entry of [[VALIDATORS]], or the local node.
type configValidator struct {
	name, key, homeDomain string
	quality               quality
	hasArchive            bool
}

// readConfig gives the file's quorum set to every validator in it: a
// configuration does not say whom the others trust.
func readConfig(text []byte) (Topology, error) {
	c, err := parseConfig(text)
	if err != nil {
		return Topology{}, err
	}
	names, err := c.keyNames()
	if err != nil {
		return Topology{}, err
	}
	members, err := c.members(names.localKey)
	if err != nil {
		return Topology{}, err
	}
	generated, err := c.generateSet(members)
	if err != nil {
		return Topology{}, err
	}
	set := generated
	if c.quorumSet != nil {
		set, err = names.explicitSet(c.quorumSet, "QUORUM_SET", 0)
		if err != nil {
			return Topology{}, err
		}
	}
	validators, err := c.sharing(quorum.Unwrap(set), members, names)
	if err != nil {
		return Topology{}, err
	}
	t, err := assemble(validators)
	t.Assumption = "every validator is assumed to use this file's quorum set"
	if c.isTemplate() {
		t.Assumption += ", and the local node is left out because it has no NODE_HOME_DOMAIN"
	}
	t.Warnings = c.warnings(set, generated, members)
	return t, err
}

// addsLocalNode reports whether stellar-core counts the local node among the [[VALIDATORS]].
func (c *config) addsLocalNode() bool { return c.isValidator && len(c.validators) > 0 }

// isTemplate reports whether the file is for a validator whose identity is still to be filled in, as in Stellar's packages.
func (c *config) isTemplate() bool { return c.addsLocalNode() && c.seed == "" && c.homeDomain == "" }

// members returns the [[VALIDATORS]], with the local node if it is one of them.
func (c *config) members(localKey string) ([]configValidator, error) {
	if !c.addsLocalNode() || c.isTemplate() {
		return c.validators, nil
	}
	if c.homeDomain == "" {
		return nil, errors.New("a node with NODE_IS_VALIDATOR=true needs a NODE_HOME_DOMAIN, which gives its place in the quorum set")
	}
	quality, listed := c.domainQualities[c.homeDomain]
	if !listed {
		return nil, errors.New("NODE_HOME_DOMAIN has no entry in [[HOME_DOMAINS]]")
	}
	local := configValidator{name: self, key: localKey, homeDomain: c.homeDomain, quality: quality}
	return append(slices.Clip(c.validators), local), nil
}

// sharing returns a validator for each key of the set, all of which have that set.
func (c *config) sharing(set plan.QuorumSet, members []configValidator, names *keyNames) ([]validator, error) {
	keys := set.Everyone()
	if err := checkSize(len(keys)); err != nil {
		return nil, err
	}
	byKey := map[string]configValidator{names.localKey: {homeDomain: c.homeDomain}}
	for _, m := range members {
		byKey[m.key] = m
	}
	// Qualities weigh the leaders of a generated set. Where all are low, nobody could lead.
	weighsLeaders := c.quorumSet == nil && !allLow(members)
	validators := make([]validator, len(keys))
	for i, key := range keys {
		member := byKey[key]
		v := validator{key: key, name: member.name, org: member.homeDomain, quorum: set}
		if name, named := names.byKey[key]; named {
			v.name = name
		}
		if weighsLeaders {
			v.quality = member.quality.String()
		}
		if slices.Contains(keys[:i], key) {
			return nil, fmt.Errorf("the quorum set holds %s twice", v.shortName())
		}
		validators[i] = v
	}
	return validators, nil
}
