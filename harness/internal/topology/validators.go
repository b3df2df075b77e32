package topology

import (
	"cmp"
	"encoding/base32"
	"encoding/binary"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/runes"
	"golang.org/x/text/unicode/norm"

	"github.com/faultline/faultline/harness/plan"
)

// validator is all that is taken from a Stellar file about one node. Its quorum
// set is over keys, and is empty if unknown.
type validator struct {
	key, name, org, quality string
	quorum                  plan.QuorumSet
}

// maxEntries bounds the entries of all quorum sets together, and so the memory of an analysis.
const maxEntries = 1_000_000

// assemble replaces keys by plain, unique names. A key that has no record
// becomes a node whose quorum set is unknown.
func assemble(validators []validator) (Topology, error) {
	places := make(map[string]int, len(validators))
	for i, v := range validators {
		if first, taken := places[v.key]; taken {
			return Topology{}, fmt.Errorf("nodes %d and %d have the same key", first+1, i+1)
		}
		places[v.key] = i
	}
	entries := 0
	for _, v := range validators {
		if entries += countEntries(v.quorum); entries > maxEntries {
			return Topology{}, fmt.Errorf("its quorum sets have more than %d entries in all", maxEntries)
		}
		for _, key := range v.quorum.Everyone() {
			if _, known := places[key]; !known {
				places[key], validators = len(validators), append(validators, validator{key: key})
			}
		}
	}
	if err := checkSize(len(validators)); err != nil {
		return Topology{}, err
	}

	t := Topology{Nodes: make([]plan.Node, len(validators)), Keys: map[string]string{}}
	taken, names := namer{}, map[string]string{}
	takenByOrgs, orgs := namer{}, map[string]string{"": ""}
	for i, v := range validators {
		if _, named := orgs[v.org]; !named {
			orgs[v.org] = takenByOrgs.unique(cmp.Or(plain(v.org), "org"))
		}
		t.Nodes[i] = plan.Node{Name: taken.unique(cmp.Or(plain(v.name), abbreviate(v.key), "node")), Org: orgs[v.org]}
		if v.quality != "" {
			t.Nodes[i].Settings = plan.Settings{"quality": plan.Setting(strings.ToLower(v.quality))}
		}
		t.Keys[t.Nodes[i].Name], names[v.key] = v.key, t.Nodes[i].Name
	}
	for i, v := range validators {
		t.Nodes[i].Quorum = new(restricted(v.quorum, names))
	}
	t.Quorum = t.commonestSet()
	return t, nil
}

func countEntries(q plan.QuorumSet) int {
	entries := len(q.Nodes)
	for _, inner := range q.Inner {
		entries += 1 + countEntries(inner)
	}
	return entries
}

// namer holds the names given so far, in lower case, since some file systems ignore case.
type namer map[string]bool

func (taken namer) unique(wanted string) string {
	name := wanted
	for i := 2; taken[strings.ToLower(name)]; i++ {
		name = fmt.Sprint(wanted, "-", i)
	}
	taken[strings.ToLower(name)] = true
	return name
}

var (
	notPlain   = regexp.MustCompile(`[^A-Za-z0-9_.]+`)
	secretSeed = regexp.MustCompile(`S[A-Z2-7]{55}`)
)

// plain turns "Boötes (EU)" into "Bootes-EU". A secret key pasted in by mistake is dropped.
func plain(text string) string {
	const longest = 56 // This leaves room for what makes a name unique.
	text = runes.Remove(runes.In(unicode.Mn)).String(norm.NFKD.String(secretSeed.ReplaceAllString(text, "")))
	text = strings.TrimLeft(notPlain.ReplaceAllString(text, "-"), "-_.")
	return strings.TrimRight(text[:min(len(text), longest)], "-")
}

// abbreviate names a node by its key: the start of a Stellar key, or all of any other.
func abbreviate(key string) string {
	if isPublicKey(key) {
		return key[:8]
	}
	return plain(key)
}

// isPublicKey reports whether the text is a "G..." strkey: in base 32, a version
// byte, an Ed25519 key and their CRC-16/XMODEM.
func isPublicKey(text string) bool {
	const size, version, polynomial = 35, 6 << 3, 0x1021
	raw, err := base32.StdEncoding.DecodeString(text)
	if err != nil || len(raw) != size || len(text) != base32.StdEncoding.EncodedLen(size) || raw[0] != version {
		return false
	}
	var sum uint16
	for _, b := range raw[:size-2] {
		sum ^= uint16(b) << 8
		for range 8 {
			sum = sum<<1 ^ sum>>15*polynomial
		}
	}
	return sum == binary.LittleEndian.Uint16(raw[size-2:])
}
