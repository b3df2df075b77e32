package jepsen

import (
	"testing"

	"github.com/faultline/faultline/harness/finding"
)

func TestWhatAFileLeavesOpenIsInconclusive(t *testing.T) {
	const pass, violation = string(finding.Pass), string(finding.Violation)
	const move = "transfer {:from 0 :to 1 :amount 5}"
	for _, c := range []struct {
		// want is a verdict, or the cause of an inconclusive one.
		model, want string
		lines       []string
	}{
		{"bank", "unknown total", []string{"0 " + move, "0 read nil = {0 95, 1 0}"}},
		{"bank", "unknown total", []string{"0 " + move, "0 read nil = {0 15, 1 20}", "0 read nil = {0 15, 1 20}"}},
		{"bank", "unknown total", []string{"0 :invoke :" + move, "0 :fail :" + move, "0 read nil = {0 15, 1 20}"}},
		// Both accounts opened with 10 and a credit of 2 was lost, or they opened with 9 and the second transfer took effect.
		{"bank", "unknown total", []string{
			"0 transfer {:from 0 :to 1 :amount 2}", "1 :invoke :transfer {:from 1 :to 0 :amount 1}", "0 read nil = {0 8, 1 10}",
		}},
		// Three accounts opened with 35, and the lost credit happens to leave Jepsen's total.
		{"bank", "unknown total", []string{"0 " + move, "0 read nil = {0 30, 1 35, 2 35}"}},
		{"bank", "unknown total", []string{"0 " + move, "0 read nil = {0 100, 1 0}"}},
		// Both accounts opened with 10, and the failed transfer made its debit.
		{"bank", "unknown total", []string{
			"0 :invoke :transfer {:from 0 :to 1 :amount 2}", "0 :fail :transfer {:from 0 :to 1 :amount 2}",
			"1 :invoke :transfer {:from 0 :to 1 :amount 1}", "0 read nil = {0 8, 1 10}",
		}},
		{"bank", pass, []string{"0 " + move, "0 read nil = {0 95, 1 5}"}},
		{"bank", pass, []string{"0 " + move, "1 :invoke :" + move, "0 read nil = {0 90, 1 10, 2 0}"}},
		{"bank", pass, []string{"0 " + move, "0 read nil = {0 15, 1 25}"}},
		{"bank", pass, []string{"0 :invoke :" + move, "1 :invoke :" + move, "2 read nil = [15 25]"}},
		{"bank", pass, []string{"0 read nil = {0 7, 1 0}", "0 " + move, "0 read nil = {0 2, 1 5}"}},

		{"cas-register", nothingRead, []string{"0 :invoke :write 1", "0 :fail :write 1"}},
		{"cas-register", nothingRead, []string{"0 :invoke :cas [1 2]", "0 :fail :cas [1 2] :connection-refused"}},
		{"cas-register", nothingRead, []string{"{:process 0 :type :invoke :f :cas :value [1 2]} {:process 0 :type :fail :f :cas :error :down}"}},
		{"cas-register", nothingRead, []string{"0 :invoke :cas [nil 2]", "0 :fail :cas [nil 2]"}},
		{"cas-register", pass, []string{"0 :invoke :cas [1 2]", "0 :fail :cas [1 2]"}},

		{"cas-register", "pairs or tuples", []string{"0 write [:a 1]", "0 write [:b 2]", "0 read nil = [:a 1]"}},
		{"cas-register", "pairs or tuples", []string{"0 write [:a 1]", "0 read [nil nil] = [:b nil]"}},
		{"cas-register", violation, []string{"0 write [:a 1]", "0 write [:a 2]", "0 read nil = [:a 1]"}},
		{"cas-register", pass, []string{"0 write [:a 1]", "0 cas [:b [nil 2]]", "1 :invoke :read nil", "0 read nil = [:a 1]"}},
		{"cas-register", violation, []string{"0 write [:a 1]", "0 cas [:b [nil 2]]", "0 read nil = [:a 2]"}},
		{"set", pass, []string{"0 add [:k 1]", "0 read nil = [:k #{1}]"}},
		{"set", pass, []string{"0 add [:k 1]", "0 add [:k 2]", "0 read nil = [[:k 1] [:k 2]]"}},

		{"cas-register", unknownValue, []string{"0 :invoke :write nil", "0 :info :write :timed-out", "1 read nil = 5"}},
		{"cas-register", pass, []string{"0 :invoke :write nil", "0 :info :write 5", "1 read nil = 5"}},
		{"cas-register", violation, []string{"1 read nil = 5", "0 :invoke :write nil"}},
		{"cas-register", violation, []string{"0 :invoke :write [:a nil]", "1 read [:a nil] = [:a 5]", "1 read [:b nil] = [:b 5]"}},
		{"set", unknownValue, []string{"0 :invoke :add nil", "1 read nil = #{5}"}},
		{"list-append", unknownValue, []string{"0 :invoke :txn nil", "1 txn [[:r :x [5]]]"}},
		{"multi-register", unknownValue, []string{"0 :invoke :txn nil", "1 txn [[:r :x 5]]"}},
		{"list-append", violation, []string{"0 :invoke :txn nil", "1 txn [[:append :x 1]]", "1 txn [[:r :x []]]"}},
	} {
		text := c.lines[0]
		if text[0] != '{' {
			text = logOf(c.lines...)
		}
		f := judgeText(t, c.model, text)
		got := string(f.Verdict)
		if f.Verdict == finding.Inconclusive {
			got = f.Cause
		}
		if got != c.want {
			t.Errorf("%s %q: got %s, want %s: %s", c.model, c.lines, got, c.want, f.Summary)
		}
	}
}
