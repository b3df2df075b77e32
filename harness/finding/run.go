package finding

import (
	"slices"

	"github.com/faultline/faultline/harness/plan"
)

// Run sums up one run. It is the object that --json prints and result.json holds.
type Run struct {
	// Scenario and Protocol, with Runtime and Seed, say what ran.
	Scenario string `json:"scenario"`
	Protocol string `json:"protocol"`
	Runtime  string `json:"runtime"`
	Seed     uint64 `json:"seed"`
	// Timing is the plan's, which a replay may vary.
	Timing uint64 `json:"timing,omitempty"`
	// Branch says that the guided search made the plan from another, so that the seed alone does not give it.
	Branch bool `json:"branch,omitempty"`
	// Verdict is the worst of the findings'. See Standing for a control.
	Verdict Verdict `json:"verdict"`
	// Dir is the run folder; a passing seed of a sweep has none.
	Dir string `json:"dir"`
	// TraceHash is equal for two runs in which the same happened.
	TraceHash string `json:"trace_hash"`
	// Commits is the greatest height that an honest node decided.
	Commits uint64 `json:"commits"`
	// Ops counts the clients' operations.
	Ops Ops `json:"ops"`
	// Workload names what the clients did.
	Workload string `json:"workload,omitempty"`
	// Faults counts, by kind, the faults that took effect.
	Faults map[string]int `json:"faults"`
	// Settings are the plan's. A run that passed has none here.
	Settings plan.Settings `json:"settings,omitempty"`
	// Findings holds what went wrong, worst first, and Passed what was judged sound.
	Findings []Finding `json:"findings"`
	Passed   []Finding `json:"passed,omitempty"`
	// Known holds the findings that --known set aside. They do not change the verdict.
	Known []Finding `json:"known,omitempty"`
	// NotJudged holds the checkers that had nothing to judge, each with the reason.
	NotJudged []Finding `json:"not_judged,omitempty"`
	// Stalled says that no operation succeeded before the heal.
	Stalled bool `json:"stalled,omitempty"`
	// Reached lists the protocol's rare points that an honest node reached.
	Reached []string `json:"reached,omitempty"`
	// Expect names the checker that a control must fail.
	Expect string `json:"expect,omitempty"`
	// Command repeats the run on the commit Build.
	Command string `json:"command"`
	Build   string `json:"build"`
	// Replay feeds the run folder's record to the code again, step for step.
	Replay string `json:"replay,omitempty"`
	// Shrunk is the folder of the smallest run found that fails in the same way.
	Shrunk string `json:"shrunk,omitempty"`
	// Reruns is set for a plan that was shrunk by rerunning.
	Reruns *Reruns `json:"reruns,omitempty"`
	// Notes tell the reader what they might not assume, such as that Docker was absent.
	Notes []string `json:"notes,omitempty"`
}

// Ops counts operations by outcome.
type Ops struct {
	// OK operations took effect, Failed ones were refused, and Unknown ones got no answer.
	OK      int `json:"ok"`
	Failed  int `json:"failed"`
	Unknown int `json:"unknown"`
}

// Tripped reports whether the checker found a violation.
func (r *Run) Tripped(checker string) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Checker == checker && f.Verdict == Violation })
}

// AllFindings returns what each checker concluded, worst first.
func (r *Run) AllFindings() []Finding {
	return slices.Concat(r.Findings, r.Known, r.NotJudged, r.Passed)
}

// Cause names what went wrong first, so that runs which hit one bug share it.
// It is empty for a pass.
func (r *Run) Cause() string {
	if len(r.Findings) == 0 {
		return ""
	}
	return r.Findings[0].Checker + ": " + r.Findings[0].Cause
}

// Caveats returns the NotJudged findings that a reader of the verdict needs to know,
// such as liveness after the quorum died. The others belong only in a list of all checkers.
func (r *Run) Caveats() []Finding {
	var caveats []Finding
	for _, f := range r.NotJudged {
		if f.Cause != NotApplicable {
			caveats = append(caveats, f)
		}
	}
	return caveats
}

// NotApplicable is the Cause of a NotJudged finding that is no surprise: the system or the plan has nothing for that checker.
const NotApplicable = "not applicable"

// LeftOut is the Cause of a NotJudged finding whose checker --checkers did not name.
const LeftOut = "left out"

// Starved is the Cause of an inconclusive finding that a busy machine explains.
const Starved = "starved"

// Overloaded is the Cause of an inconclusive finding that a simulated uplink or processor
// explains. Unlike Starved, it comes again whenever the run is repeated.
const Overloaded = "overloaded"

// Outgrown is the Cause of the inconclusive finding of a simulated run that was stopped to save its memory.
const Outgrown = "outgrew its memory"

// Standing is the verdict as it counts towards the exit code: a control passes
// if its checker finds a violation, and is a violation if the checker finds none though the run had the time.
// A control in which a checker or the harness broke is an error, whatever was found.
func (r *Run) Standing() Verdict {
	switch {
	case r.Expect == "" || r.Verdict == Error:
		return r.Verdict
	case slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Verdict == Error }):
		return Error
	case r.Tripped(r.Expect):
		return Pass
	case slices.ContainsFunc(r.Findings, func(f Finding) bool { return slices.Contains([]string{Starved, Overloaded, Outgrown}, f.Cause) }):
		return Inconclusive
	}
	return Violation
}

// Add adds a finding that is no pass, in its place, and makes the run's verdict at least as bad.
func (r *Run) Add(f Finding) {
	r.Verdict = Worse(r.Verdict, f.Verdict)
	r.Findings = append(r.Findings, f)
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return b.Verdict.Severity() - a.Verdict.Severity() })
}

// Fail adds a failure of the harness or its environment. A violation that was already found stands.
func (r *Run) Fail(err error) {
	r.Add(Finding{Checker: "harness", Verdict: Error, Cause: "error", Summary: err.Error()})
}
