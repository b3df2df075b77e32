package topology

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/runes"
	"golang.org/x/text/unicode/norm"
)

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

// plainName turns "Boötes (EU)" into "Bootes-EU". A secret key pasted in by mistake is dropped.
func plainName(text string) string {
	const longest = 56 // This leaves room for what makes a name unique.
	text = secretSeed.ReplaceAllString(text, "")
	text = runes.Remove(runes.In(unicode.Mn)).String(norm.NFKD.String(text))
	text = strings.TrimLeft(notPlain.ReplaceAllString(text, "-"), "-_.")
	return strings.TrimRight(text[:min(len(text), longest)], "-")
}
