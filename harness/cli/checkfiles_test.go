package cli

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/faultline/faultline/harness/finding"
)

func TestHistoriesAsPeopleBringThem(t *testing.T) {
	folder, err := filepath.Abs("testdata/histories")
	if err != nil {
		t.Fatal(err)
	}
	d := newTestDir(t)
	// want is the verdict, or empty for a refusal.
	for _, c := range []struct {
		args string
		want finding.Verdict
		says string
	}{
		{"txn-nil-read.edn --model multi-register", finding.Violation, "[[:w :stock 7]] → ok"},
		{"txn-nil-read.edn --model rw-register", finding.Violation, "T3: read key :stock → nil (ok), lines 3 to 4"},
		{"txn-nil-read.edn --model rw-register --consistency serializable", finding.Pass, ""},
		{"initial-value.edn --model cas-register --initial 0", finding.Pass, ""},
		{"initial-value.edn --model cas-register --initial 1", finding.Violation, "--model cas-register --initial 1"},
		{"initial-value.edn --model cas-register", finding.Violation, "give --initial 0"},
		{"completion-value.edn --model cas-register", finding.Pass, ""},
		{"two-tests-one-log.log --model cas-register", "", "line 6: this event belongs to a second test"},
		{"nothing-read.edn --model set", finding.Inconclusive, "No read succeeded"},
		{"set-add-twice.edn --model set", finding.Pass, ""},
		{"long-counterexample.txt --model cas-register", finding.Violation, "no order of the 2 operations around it"},
		{"lost-register.edn --model cas-register", finding.Violation, "read → nil (lines 1801 to 1809)"},
		{"nil-read-hint.edn --model cas-register", finding.Violation, "Knossos"},
		{"failed-write-hint.txt --model cas-register", finding.Violation, "marked :fail"},
		{"txn-as-read-write.edn --model multi-register", finding.Pass, ""},
		{"list-append.edn --model list-append", finding.Pass, ""},
		{"jepsen-bank.edn --model bank", finding.Pass, ""},
		{"nemesis-only.edn --model cas-register", "", "only 2 events of the nemesis"},
		{"list-append.edn --model counter", "", `no model "counter"`},
		{"list-append.edn --model list-append --consistency repeatable-read", "", `no level "repeatable-read"`},
		{"list-append.edn --model list-append --initial 0", "", "--initial: the model list-append has no registers"},
		{"list-append.edn --model set --consistency serializable", "", "--consistency: this flag is for the models"},
		{"list-append.edn --model cas-register --initial [1", "", `--initial: "[1" is not an EDN value`},
		{"list-append.edn --initial 0", "", "--initial is for files, and needs --model"},
	} {
		args := strings.Fields("check " + c.args)
		args[1] = filepath.Join(folder, args[1])
		out, verdict, err := d.command(args...)
		if err != nil {
			out = err.Error()
			verdict = ""
		}
		if verdict != c.want || !strings.Contains(out, c.says) {
			t.Errorf("%s: want %q with %q, got %q:\n%s", c.args, c.want, c.says, verdict, out)
		}
	}
}

func TestJSONHasAnomaliesAndACounterexample(t *testing.T) {
	d := newTestDir(t)
	overdrawn := d.write("bank.log", "3 :invoke :read nil\n3 :ok :read {0 11, :b -1}\n")
	result := d.check(finding.Violation, overdrawn, "--model", "bank")[0]
	example, err := json.Marshal(result.Counterexample)
	const want = `[negative-value] [{"process":3,"type":"ok","f":"read","value":{"0":11,"b":-1},"index":1,"line":1,"last_line":2}]`
	got := fmt.Sprintf("%v %s", result.Anomalies, example)
	if got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	result = d.check(finding.Pass, overdrawn, "--model", "bank", "--allow-negative-balances")[0]
	if result.Anomalies == nil || result.Counterexample == nil {
		t.Error("a pass must have empty arrays, not null")
	}
}

func TestBankTotalMayBeGiven(t *testing.T) {
	d := newTestDir(t)
	short := d.write("bank.log", "3 :invoke :read nil\n3 :ok :read {0 90, 1 5}\n")
	d.check(finding.Pass, short, "--model", "bank", "--total-amount", "95")
	result := d.check(finding.Violation, short, "--model", "bank", "--total-amount", "100")[0]
	if fmt.Sprint(result.Anomalies) != "[wrong-total]" || !strings.HasSuffix(result.Command, "--total-amount 100") {
		t.Errorf("got %v from %s", result.Anomalies, result.Command)
	}
}

func TestExportOneKey(t *testing.T) {
	d := newTestDir(t)
	dir := d.save("protocol = 'kauri'\nduration = '1s'\nworkload = 'register'")
	edn, _, err := d.command("export", dir, "--key", "k0")
	if err != nil || !strings.Contains(edn, ":f :read, :value nil") {
		t.Fatal(edn, err)
	}
	d.check(finding.Pass, d.write("k0.edn", edn), "--model", "cas-register")
	for key, want := range map[string]string{"99": "no operation on key 99", "x": `"x" is not a key`} {
		_, _, err := d.command("export", dir, "--key", key)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
