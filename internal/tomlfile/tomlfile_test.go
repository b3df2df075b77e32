package tomlfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/suggest"
	"github.com/faultline/faultline/internal/tomlfile"
)

func TestAnErrorNamesItsCauseAndLine(t *testing.T) {
	var manyKeys strings.Builder
	for i := range 6000 {
		fmt.Fprintf(&manyKeys, "k%d = 1\n", i)
	}
	for want, text := range map[string]string{
		`line 2: unknown key "falt"; did you mean "fault"?`: "[[step]]\nfalt = 'kill'",
		`line 1: unknown key "nme"`:                         "node = [{name = 'a'}, {nme = 'b'}]",
		`line 2: at: "2" is not a duration`:                 "[[step]]\nat = 2",
		"line 2: Seed is also written seed":                 "seed = 1\nSeed = 2",
		"line 2: Step is also written step":                 "[[step]]\n[[Step]]",
		"line 1: a character such as a curly quote":         "note = “a”",
		"line 1: seed cannot be a TOML string":              "seed = 'one'",
		"line 1: keys and values are nested more than 32":   "settings" + strings.Repeat(".a", 1000) + " = 1",
		"line 2: keys and values are nested more than 32":   "\nnode = " + strings.Repeat("[", 1000) + strings.Repeat("]", 1000),
		"line 5001: the file holds more than 5000":          "[settings]\n" + manyKeys.String(),
		"line 50001: the file holds more than 50000 tables": strings.Repeat("[[step]]\n", 60_000),
		"more than 5000000 commas and dots":                 strings.Repeat(".", 5_000_001),
	} {
		if err := tomlfile.Decode([]byte(text), new(plan.Plan)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestKeysMayHaveAnyLetterCase(t *testing.T) {
	var p plan.Plan
	err := tomlfile.Decode([]byte("SEED = 7\r\n[[Step]]\r\nFault = 'kill'\r\n\r\n[[Step]]\r\nfault = 'pause'\r\n"), &p)
	if err != nil || p.Seed != 7 || len(p.Faults) != 2 || p.Faults[0].Kind != "kill" || p.Faults[1].Kind != "pause" {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestLocatePassesOverCommentsAndRightUses(t *testing.T) {
	text := "# fault = 'leader'\ntarget = 'leader'\nfault = 'leader'\n"
	if err := tomlfile.Locate([]byte(text), suggest.Unknown("fault", "leader", nil)); !strings.HasPrefix(err.Error(), "line 3: ") {
		t.Error(err)
	}
}
