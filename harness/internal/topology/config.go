package topology

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/tomlfile"
)

// config is the part of a stellar-core.cfg that says whom the node trusts. The
// file also holds secrets and commands, so no error quotes a value from it.
type config struct {
	// Seed is "SECRET name". Only the name is used.
	Seed        string   `toml:"NODE_SEED"`
	IsValidator bool     `toml:"NODE_IS_VALIDATOR"`
	HomeDomain  string   `toml:"NODE_HOME_DOMAIN"`
	Names       []string `toml:"NODE_NAMES"`
	// QuorumSet has no fixed shape: its inner sets go by any name.
	QuorumSet   map[string]any    `toml:"QUORUM_SET"`
	HomeDomains []configValidator `toml:"HOME_DOMAINS"`
	Validators  []configValidator `toml:"VALIDATORS"`
}

// configValidator is an entry of VALIDATORS or, with its last two fields, of HOME_DOMAINS.
type configValidator struct {
	Name       string `toml:"NAME"`
	PublicKey  string `toml:"PUBLIC_KEY"`
	HomeDomain string `toml:"HOME_DOMAIN"`
	Quality    string `toml:"QUALITY"`
}

// self stands for the local node's key, which only its secret could tell.
const self = "self"

// readConfig gives the file's quorum set to every validator in it: a
// configuration does not say whom the others trust.
func readConfig(text []byte) (Topology, error) {
	if err := tomlfile.CheckLimits(text); err != nil {
		return Topology{}, err
	}
	var c config
	if err := toml.Unmarshal(text, &c); err != nil {
		return Topology{}, withoutQuoting(err)
	}
	known, err := c.directory()
	if err != nil {
		return Topology{}, err
	}
	var set plan.QuorumSet
	var rated map[string]string
	switch {
	case c.QuorumSet != nil:
		set, err = known.explicitSet(c.QuorumSet, "QUORUM_SET", 0)
	case len(c.Validators) > 0:
		set, rated, err = c.generatedSet()
	default:
		err = errors.New("it holds no quorum set: a stellar-core.cfg needs [QUORUM_SET] or [[VALIDATORS]], and Faultline's own TOML quorum or [[node]]")
	}
	if err != nil {
		return Topology{}, err
	}
	set = normalised(set)
	keys := set.Everyone()
	if err := checkSize(len(keys)); err != nil {
		return Topology{}, err
	}
	validators := make([]validator, len(keys))
	for i, key := range keys {
		validators[i] = validator{key: key, name: known.names[key], org: known.orgs[key], quality: rated[key], quorum: set}
		if slices.Contains(keys[:i], key) {
			return Topology{}, fmt.Errorf("the quorum set holds %s twice", cmp.Or(plain(known.names[key]), abbreviate(key)))
		}
	}
	t, err := assemble(validators)
	t.Assumption = "every validator is taken to use this file's quorum set"
	return t, err
}

func withoutQuoting(err error) error {
	malformed, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return errors.New("this is not valid TOML or JSON")
	}
	line, column := malformed.Position()
	switch message := err.Error(); {
	case strings.Contains(message, "cannot decode"), strings.Contains(message, "cannot store"):
		return fmt.Errorf("line %d: the value has the wrong type", line)
	case strings.Contains(message, "already"):
		return fmt.Errorf("line %d: this key or table is defined twice", line)
	}
	return fmt.Errorf("line %d, column %d: this is not valid TOML or JSON", line, column)
}

// directory is what a configuration says of keys: by key their names and
// organisations, and by name the keys.
type directory struct{ names, orgs, keys map[string]string }

func (c *config) directory() (directory, error) {
	d := directory{names: map[string]string{}, orgs: map[string]string{self: c.HomeDomain}, keys: map[string]string{self: self}}
	if words := strings.Fields(c.Seed); len(words) > 1 {
		d.names[self], d.keys[words[1]] = words[1], self
	}
	for i, entry := range c.Names {
		if _, err := d.resolve(entry); err != nil {
			return d, fmt.Errorf("entry %d of NODE_NAMES %w", i+1, err)
		}
	}
	for i := range c.Validators {
		v := &c.Validators[i]
		key, err := d.resolve(v.PublicKey + " " + v.Name)
		if err != nil {
			return d, fmt.Errorf("[[VALIDATORS]] number %d: PUBLIC_KEY %w", i+1, err)
		}
		v.PublicKey, d.orgs[key] = key, v.HomeDomain
	}
	return d, nil
}

// resolve returns the key of "KEY", "KEY name" or "$name", and notes a name.
func (d directory) resolve(entry string) (string, error) {
	words := strings.Fields(entry)
	if len(words) == 0 {
		return "", errBadKey
	}
	if name, isReference := strings.CutPrefix(words[0], "$"); isReference {
		if d.keys[name] == "" {
			return "", errors.New("refers to a $name that the file does not define")
		}
		return d.keys[name], nil
	}
	key, name := words[0], strings.Join(words[1:], " ")
	if !isPublicKey(key) {
		return "", errBadKey
	}
	if name != "" {
		d.names[key], d.keys[name] = cmp.Or(d.names[key], name), key
	}
	return key, nil
}

// explicitSet reads [QUORUM_SET] or a table below it.
func (d directory) explicitSet(table map[string]any, path string, depth int) (q plan.QuorumSet, err error) {
	if depth > plan.MaxQuorumDepth {
		return q, errTooDeep
	}
	percent := int64(67)
	for _, key := range slices.Sorted(maps.Keys(table)) {
		below, isTable := table[key].(map[string]any)
		switch {
		case isTable:
			inner, err := d.explicitSet(below, path+"."+plain(key), depth+1)
			if err != nil {
				return q, err
			}
			q.Inner = append(q.Inner, inner)
		case strings.EqualFold(key, "THRESHOLD_PERCENT"):
			if percent, _ = table[key].(int64); percent < 1 || percent > 100 {
				return q, fmt.Errorf("[%s]: THRESHOLD_PERCENT must be a whole number from 1 to 100", path)
			}
		case strings.EqualFold(key, "VALIDATORS") && q.Nodes == nil:
			if q.Nodes, err = d.resolveAll(table[key]); err != nil {
				return q, fmt.Errorf("[%s]: %w", path, err)
			}
		default:
			return q, fmt.Errorf("[%s] takes THRESHOLD_PERCENT, VALIDATORS and inner tables, not %s", path, plain(key))
		}
	}
	entries := len(q.Nodes) + len(q.Inner)
	if entries == 0 {
		return q, fmt.Errorf("[%s] lists no VALIDATORS", path)
	}
	q.Threshold = (entries*int(percent) + 99) / 100
	return q, nil
}

func (d directory) resolveAll(value any) ([]string, error) {
	entries, isList := value.([]any)
	if !isList {
		return nil, errors.New("VALIDATORS must be a list")
	}
	keys := make([]string, len(entries))
	for i, entry := range entries {
		text, _ := entry.(string)
		var err error
		if keys[i], err = d.resolve(text); err != nil {
			return nil, fmt.Errorf("entry %d of VALIDATORS %w", i+1, err)
		}
	}
	return keys, nil
}

// normalised unwraps the sets that have a single entry.
func normalised(q plan.QuorumSet) plan.QuorumSet {
	normal := plan.QuorumSet{Threshold: q.Threshold, Nodes: slices.Clone(q.Nodes)}
	for _, inner := range q.Inner {
		if inner = normalised(inner); len(inner.Nodes) == 1 && len(inner.Inner) == 0 {
			normal.Nodes = append(normal.Nodes, inner.Nodes[0])
		} else {
			normal.Inner = append(normal.Inner, inner)
		}
	}
	if len(normal.Nodes) == 0 && len(normal.Inner) == 1 {
		return normal.Inner[0]
	}
	return normal
}
