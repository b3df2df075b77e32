package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/faultline/faultline/harness/internal/testbed"
)

const stallEntry = `id = "L1"
summary = "It stalls."
source = "https://example.com/toy/stall"
example = "toy"
module = "example.com/toy"
version = "v1.0.0"
symptoms = ["liveness: stall ~ split"]
`

func catalogOf(t *testing.T, text string) string {
	dir := t.TempDir()
	testbed.Must(0, os.WriteFile(filepath.Join(dir, "toy-stall.toml"), []byte(text), 0o666))
	return dir
}

func TestABugGoesByItsNameIDOrExample(t *testing.T) {
	dir := catalogOf(t, stallEntry)
	for _, name := range []string{"toy-stall", "L1", "toy"} {
		if bugs, err := load(dir, []string{name}); len(bugs) != 1 {
			t.Errorf("%s gives %v, %v", name, bugs, err)
		}
	}
	if _, err := load(dir, []string{"toy-stal"}); err == nil || !strings.Contains(err.Error(), `"toy-stall"`) {
		t.Errorf("a misspelt name gives %v", err)
	}
	if _, err := load(catalogOf(t, `id = "L1"`), nil); err == nil || !strings.Contains(err.Error(), "it needs") {
		t.Errorf("half an entry gives %v", err)
	}
}

// printing returns a program that reports runs with these findings.
func printing(t *testing.T, exit string, findings ...string) program {
	script := "#!/bin/sh\n"
	for _, f := range findings {
		script += `echo '{"findings": [` + f + "]}'\n"
	}
	p := program{binary: filepath.Join(t.TempDir(), "toy")}
	testbed.Must(0, os.WriteFile(p.binary, []byte(script+"exit "+exit), 0o777))
	return p
}

func TestOnlyTheSymptomInsideTheFaultModelCounts(t *testing.T) {
	const stall = `{"checker": "liveness", "verdict": "violation", "cause": "stall", `
	others := []string{"", stall + `"detail": "one view"}`, stall + `"detail": "split", "assumption": "two liars"}`}
	b := testbed.Must(load(catalogOf(t, stallEntry), nil))[0]
	s, err := printing(t, "1", append(others, stall+`"detail": "split"}`, "")...).search(t.Context(), b, limit{})
	if err != nil || s.hit == nil || s.seeds != 4 {
		t.Errorf("got %+v, %v; want a hit on the fourth seed", s, err)
	}
	if err := new(options).printRow(t.Context(), b, printing(t, "1", others...)); err == nil {
		t.Error("a bug that no start found is no failure")
	}
	if _, err := printing(t, "4", "").search(t.Context(), b, limit{}); err == nil {
		t.Error("a program that broke is taken for one without the bug")
	}
}

func TestASymptomBesideAnotherBugDoesNotCount(t *testing.T) {
	const stall = `{"checker": "liveness", "verdict": "violation", "cause": "stall", "detail": "split"}`
	const fork = `{"checker": "agreement", "verdict": "violation", "cause": "fork"}`
	b := testbed.Must(load(catalogOf(t, stallEntry+`unless = ["agreement"]`), nil))[0]
	s, err := printing(t, "1", stall+","+fork, stall).search(t.Context(), b, limit{})
	if err != nil || s.hit == nil || s.seeds != 2 {
		t.Errorf("got %+v, %v; want a hit on the second seed", s, err)
	}
}

func TestRunsBeyondTheLimitDoNotCount(t *testing.T) {
	const stall = `{"checker": "liveness", "verdict": "violation", "cause": "stall", "detail": "split"}`
	b := testbed.Must(load(catalogOf(t, stallEntry), nil))[0]
	s, err := printing(t, "1", "", "", stall).search(t.Context(), b, limit{runs: 2})
	if err != nil || s.hit != nil || s.seeds != 2 {
		t.Errorf("got %+v, %v; want two runs and no hit", s, err)
	}
}
