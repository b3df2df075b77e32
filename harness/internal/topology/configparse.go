package topology

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2"

	"github.com/faultline/faultline/internal/suggest"
	"github.com/faultline/faultline/internal/tomlfile"
)

// The keys that bear on the quorum set, by the table that takes them. stellar-core has some
// two hundred more at the top, which change with each release and are passed over.
var (
	topKeys = []string{
		"QUORUM_SET", "VALIDATORS", "HOME_DOMAINS", "HISTORY", "NODE_SEED", "NODE_IS_VALIDATOR", "NODE_HOME_DOMAIN",
		"NODE_NAMES", "PREFERRED_PEER_KEYS", "SURVEYOR_KEYS", "UNSAFE_QUORUM", "FAILURE_SAFETY",
	}
	validatorKeys = []string{"NAME", "PUBLIC_KEY", "HOME_DOMAIN", "QUALITY", "ADDRESS", "HISTORY"}
	domainKeys    = []string{"HOME_DOMAIN", "QUALITY"}
	quorumSetKeys = []string{"THRESHOLD_PERCENT", "VALIDATORS"}
	archiveKeys   = []string{"get", "put", "mkdir"}
)

// parseConfig decodes into a map, because the decoder would match a struct's fields in any letter case, and stellar-core does not.
func parseConfig(text []byte) (*config, error) {
	if err := tomlfile.CheckLimits(text); err != nil {
		return nil, err
	}
	top := &table{}
	if err := toml.Unmarshal(text, &top.values); err != nil {
		return nil, syntaxError(err, text)
	}
	if err := checkTopKeys(top.values); err != nil {
		return nil, err
	}
	c := &config{
		seed:              top.text("NODE_SEED"),
		isValidator:       top.flag("NODE_IS_VALIDATOR"),
		homeDomain:        top.text("NODE_HOME_DOMAIN"),
		keyLists:          map[string][]string{},
		quorumSet:         top.table("QUORUM_SET"),
		domainQualities:   map[string]quality{},
		unsafeQuorum:      top.flag("UNSAFE_QUORUM"),
		failureSafety:     top.number("FAILURE_SAFETY", automatic),
		skipQualityChecks: top.flag("SKIP_HIGH_CRITICAL_VALIDATOR_CHECKS_FOR_TESTING"),
	}
	for _, key := range keyLists {
		c.keyLists[key] = top.texts(key)
	}
	domains := top.tables("HOME_DOMAINS")
	validators := top.tables("VALIDATORS")
	archives := top.table("HISTORY")
	if top.err != nil {
		return nil, top.err
	}
	for i, values := range domains {
		if err := c.addDomain(&table{values: values}); err != nil {
			return nil, fmt.Errorf("[[HOME_DOMAINS]] number %d: %w", i+1, err)
		}
	}
	for i, values := range validators {
		if err := c.addValidator(&table{values: values}); err != nil {
			return nil, fmt.Errorf("[[VALIDATORS]] number %d: %w", i+1, err)
		}
	}
	return c, checkArchives(archives)
}

func (c *config) addDomain(t *table) error {
	t.allowOnly(domainKeys)
	domain := t.text("HOME_DOMAIN")
	quality := t.quality()
	switch {
	case t.err != nil:
		return t.err
	case domain == "" || quality == noQuality:
		return errors.New("it needs a HOME_DOMAIN and a QUALITY")
	case c.domainQualities[domain] != noQuality:
		return errors.New("it repeats an earlier HOME_DOMAIN")
	}
	c.domainQualities[domain] = quality
	return nil
}

func (c *config) addValidator(t *table) error {
	t.allowOnly(validatorKeys)
	v := configValidator{
		name:       t.text("NAME"),
		key:        t.text("PUBLIC_KEY"),
		homeDomain: t.text("HOME_DOMAIN"),
		quality:    t.quality(),
		hasArchive: t.text("HISTORY") != "",
	}
	ofDomain := c.domainQualities[v.homeDomain]
	switch {
	case t.err != nil:
		return t.err
	case v.name == "":
		return errors.New("it lacks a NAME")
	case !isPublicKey(v.key):
		return fmt.Errorf("PUBLIC_KEY %w", errBadKey)
	case v.homeDomain == "":
		return errors.New("it lacks a HOME_DOMAIN")
	case v.quality != noQuality && ofDomain != noQuality:
		return errors.New("it has a QUALITY, and so has its entry in [[HOME_DOMAINS]]; stellar-core takes only one")
	case v.quality == noQuality && ofDomain == noQuality:
		return errors.New("it or its entry in [[HOME_DOMAINS]] needs a QUALITY")
	case v.quality == noQuality:
		v.quality = ofDomain
	}
	c.validators = append(c.validators, v)
	return nil
}

// checkArchives finds the keys that were meant for the top of the file, but added at its end.
func checkArchives(archives map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(archives)) {
		values, isTable := archives[name].(map[string]any)
		if !isTable {
			return fmt.Errorf("[HISTORY]: %w", unknownKey(name, nil))
		}
		archive := &table{values: values}
		archive.allowOnly(archiveKeys)
		if archive.err != nil {
			return fmt.Errorf("[HISTORY.%s]: %w", plainName(name), archive.err)
		}
	}
	return nil
}

const filesRead = "Faultline reads a stellar-core.cfg with [QUORUM_SET] or [[VALIDATORS]], " +
	"a Stellarbeat or stellar-core node list in JSON, or its own TOML with quorum or [[node]]"

// checkTopKeys refuses a file of another kind, and any key whose loss could change the quorum set.
func checkTopKeys(top map[string]any) error {
	if isStellarTOML(top) {
		return errors.New("this is a stellar.toml, which holds no quorum set. " + filesRead)
	}
	unknown := slices.DeleteFunc(slices.Sorted(maps.Keys(top)), func(key string) bool { return slices.Contains(topKeys, key) })
	at := slices.IndexFunc(unknown, resemblesTopKey)
	if at >= 0 {
		return suggest.Unknown("key", plainName(unknown[at]), topKeys)
	}
	validators, isList := top["VALIDATORS"].([]any)
	if top["QUORUM_SET"] == nil && (top["VALIDATORS"] == nil || isList && len(validators) == 0) {
		return errors.New("it holds no quorum set. " + filesRead)
	}
	for _, key := range unknown {
		if holdsTables(top[key]) {
			return fmt.Errorf("stellar-core knows no table [%s]; it takes [QUORUM_SET], [[VALIDATORS]], [[HOME_DOMAINS]] and [HISTORY]", plainName(key))
		}
		if slices.Contains(validatorKeys, key) || slices.Contains(quorumSetKeys, key) {
			return fmt.Errorf("%s stands outside the table that takes it", key)
		}
	}
	return nil
}

// resemblesTopKey reports a likely typo. No other key of stellar-core comes that near.
func resemblesTopKey(key string) bool {
	const maxEdits = 2
	key = strings.ToUpper(plainName(key))
	return slices.ContainsFunc(topKeys, func(known string) bool { return levenshtein.ComputeDistance(key, known) <= maxEdits })
}

// isStellarTOML recognises the file that an organisation publishes (SEP-1), which has [[VALIDATORS]] too.
func isStellarTOML(top map[string]any) bool {
	if top["QUORUM_SET"] != nil || top["HOME_DOMAINS"] != nil {
		return false
	}
	for _, key := range []string{"DOCUMENTATION", "PRINCIPALS", "CURRENCIES", "ACCOUNTS", "VERSION"} {
		if top[key] != nil {
			return true
		}
	}
	validators := (&table{values: top}).tables("VALIDATORS")
	return len(validators) > 0 && validators[0]["HOME_DOMAIN"] == nil && (validators[0]["ALIAS"] != nil || validators[0]["HOST"] != nil)
}

func holdsTables(value any) bool {
	if list, isList := value.([]any); isList {
		return slices.ContainsFunc(list, holdsTables)
	}
	_, isTable := value.(map[string]any)
	return isTable
}

// keyOfLine takes no digit but a last one, so that no part of a secret passes for a key.
var keyOfLine = regexp.MustCompile(`^\s*([A-Za-z_]+\d?)\s*=`)

// syntaxError leaves out the decoder's message, which may quote a value.
func syntaxError(err error, text []byte) error {
	malformed, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return errors.New("this is not valid TOML or JSON")
	}
	line, column := malformed.Position()
	if strings.Contains(err.Error(), "already") {
		return fmt.Errorf("line %d: this key or table is defined twice", line)
	}
	lines := strings.SplitN(string(text), "\n", line+1)
	key := keyOfLine.FindStringSubmatch(lines[line-1])
	if key != nil {
		return fmt.Errorf("line %d: the value of %s is not valid TOML", line, plainName(key[1]))
	}
	return fmt.Errorf("line %d, column %d: this is not valid TOML or JSON", line, column)
}
