package failure

import (
	"testing"

	"github.com/faultline/faultline/harness/finding"
)

func violation(checkerAndCause ...string) *finding.Run {
	run := &finding.Run{Protocol: "scp", Verdict: finding.Violation}
	for i := 0; i < len(checkerAndCause); i += 2 {
		run.Findings = append(run.Findings, finding.Finding{Checker: checkerAndCause[i], Cause: checkerAndCause[i+1], Verdict: finding.Violation})
	}
	return run
}

func TestABrokenRuleAndItsForkShareAGroupButNotAKey(t *testing.T) {
	rule := violation("rules", "double vote")
	fork := violation("agreement", "fork", "rules", "vote below lock")
	if GroupOf(rule) != GroupOf(fork) || Key(rule) == Key(fork) {
		t.Errorf("the keys are %q and %q", Key(rule), Key(fork))
	}
	if Key(fork) == Key(violation("agreement", "fork", "rules", "double vote")) {
		t.Error("the forks of two broken rules share a key, so only one would keep a folder")
	}
	if GroupOf(violation("crash", "nil map")) == GroupOf(violation("crash", "index")) {
		t.Error("two different crashes share a group")
	}
}
