package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/faultline/faultline/harness/finding"
)

func runQuorum(t *testing.T, args ...string) (string, finding.Verdict, error) {
	t.Helper()
	var out strings.Builder
	a := &app{stdout: &out, stderr: &out}
	cmd := a.quorumCommand()
	cmd.SilenceUsage, cmd.SilenceErrors = true, true
	cmd.SetArgs(args)
	err := cmd.ExecuteContext(t.Context())
	return out.String(), a.verdict, err
}

func writeTopology(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "topology")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestQuorumJSON(t *testing.T) {
	noQuorum := writeTopology(t, `[{"publicKey": "a", "quorumSet": {"threshold": 1, "validators": ["b"]}}]`)
	unanimous := writeTopology(t, `quorum = "2 of (a, b)"`)
	for _, c := range []struct {
		args    []string
		verdict finding.Verdict
		// want has "" for a field that must be absent.
		want map[string]string
	}{
		{[]string{"tiers", "--faulty", "v5, v6"}, finding.Pass, map[string]string{
			"intersection": "true", "top_tier": `["v1","v2","v3","v4"]`, "smallest_blocking": `["v1","v2"]`, "smallest_splitting": `["v1","v2"]`,
			"intact": `["v1","v2","v3","v4","v7","v8"]`, "befouled": `["v9","v10"]`, "intertwined": `["v1","v2","v3","v4","v7","v8"]`,
		}},
		{[]string{unanimous, "--faulty", "a"}, finding.Pass, map[string]string{
			"smallest_splitting": "[]", "splittable": "false", "intact": "[]", "befouled": `["b"]`, "intertwined": `["b"]`, "fork": "",
		}},
		{[]string{"stellar", "--by", "org", "--faulty", "org2"}, finding.Pass, map[string]string{
			"top_tier": `["org1","org2","org3","org4","org5","org6","org7"]`, "faulty": `["n4","n5","n6"]`, "befouled": "[]",
		}},
		{[]string{"triples", "--only", "intersection"}, finding.Violation, map[string]string{
			"intersection": "false", "disjoint_quorums": `[["v1","v2","v3"],["v4","v5","v6"]]`, "top_tier": "",
		}},
		{[]string{noQuorum}, finding.Violation, map[string]string{"intersection": "false", "nodes_in_a_quorum": "0", "top_tier": "[]"}},
		{[]string{"stellar", "--time-budget", "1ns"}, finding.Inconclusive, map[string]string{"intersection": "", "smallest_blocking": ""}},
	} {
		out, verdict, err := runQuorum(t, append(c.args, "--json")...)
		var fields map[string]json.RawMessage
		if err != nil || verdict != c.verdict || json.Unmarshal([]byte(out), &fields) != nil {
			t.Errorf("%v: %v, %v\n%s", c.args, verdict, err, out)
		}
		got := map[string]string{}
		for key := range c.want {
			got[key] = string(fields[key])
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%v:\n%s", c.args, diff)
		}
	}
}

func TestQuorumText(t *testing.T) {
	for args, want := range map[string]string{
		"triples":              "Disjoint quorum: 3 nodes\n  v4 v5 v6\n",
		"stellar --by org":     "halts the network: 3 organisations\n",
		"tiers --faulty v5,v6": "may get stuck: 2 nodes\n  v9 v10\n",
		"../internal/topology/testdata/explicit.cfg":         "Note: every validator is assumed to use this file's quorum set.",
		"../internal/topology/testdata/radar.json":           "3 of its 6 nodes are in no quorum",
		"../internal/topology/testdata/cfg-core-refuses.cfg": "Warning: stellar-core will not start: the threshold is 2 of 3",
		"stellar --time-budget 1ns":                          "The rest is inconclusive",
		"stellar --by orgs":                                  `--by: unknown unit "orgs"; did you mean "org"?`,
		"stellar --only blocking":                            "--only: unknown question",
		"tiers --faulty v11":                                 `--faulty: unknown node "v11"`,
		"flat --only intersection --faulty n1":               "drop one of them",
	} {
		if out, _, err := runQuorum(t, strings.Fields(args)...); !strings.Contains(fmt.Sprint(out, err), want) {
			t.Errorf("%s: want %q in\n%s%v", args, want, out, err)
		}
	}
}
