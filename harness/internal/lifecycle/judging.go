package lifecycle

import (
	"slices"
	"strings"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/internal/shell"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/known"
)

// GeneralCheckers stands, among the names of checkers, for all but a protocol's own.
const GeneralCheckers = "general"

// Judging says which checkers judge, and which of their findings do not count. The zero value leaves nothing out.
type Judging struct {
	// Checkers is empty for all.
	Checkers []string
	// KnownFile is where Known was read from.
	KnownFile string
	Known     known.List
}

// Args returns the flags that make another command judge in the same way.
func (j *Judging) Args() (args []string) {
	if len(j.Checkers) > 0 {
		args = append(args, "--checkers", strings.Join(j.Checkers, ","))
	}
	if j.KnownFile != "" {
		args = append(args, "--known", j.KnownFile)
	}
	return args
}

// Command words a command that judges as this one does.
func (h *Harness) Command(args ...string) string {
	return shell.Command(slices.Concat(args, h.Judging.Args())...)
}

// Picks reports whether the checker of that name judges. Own holds the protocol's own checkers.
func (j *Judging) Picks(name string, own []checker.Checker) bool {
	isOwn := slices.ContainsFunc(own, func(c checker.Checker) bool { return c.Name == name })
	return len(j.Checkers) == 0 || slices.Contains(j.Checkers, name) || !isOwn && slices.Contains(j.Checkers, GeneralCheckers)
}

// Add adds what the checkers concluded to the run, one finding of each cause, and sets aside what is known.
// A control keeps all its findings, since it passes by tripping a checker.
func (j *Judging) Add(run *finding.Run, findings ...finding.Finding) {
	for i, f := range findings {
		if run.Expect == "" && f.Verdict.Severity() > 0 {
			f.Known = j.Known.Covering(run, f, findings)
		}
		isRepeat := func(other finding.Finding) bool {
			return other.Checker == f.Checker && other.Cause == f.Cause && other.Known == f.Known && other.Verdict == f.Verdict
		}
		switch {
		case slices.ContainsFunc(run.Known, isRepeat), slices.ContainsFunc(run.Findings, isRepeat):
		case f.Known != "":
			run.Known = append(run.Known, f)
		case f.Verdict == finding.Pass:
			run.Passed = append(slices.Grow(run.Passed, len(findings)-i), f)
		case f.Verdict == finding.NotJudged:
			run.NotJudged = append(run.NotJudged, f)
		default:
			run.Add(f)
		}
	}
}

// check returns at least one finding for each checker.
func (j *Judging) check(all []checker.Checker, proto *registry.Entry, rec *record.Record, run *finding.Run) []finding.Finding {
	findings := make([]finding.Finding, len(all))
	canJudge := false
	for i, c := range all {
		if !j.Picks(c.Name, proto.Checkers) && c.Name != rec.Plan.Expect {
			findings[i] = finding.Finding{Checker: c.Name, Verdict: finding.NotJudged, Cause: finding.LeftOut, Summary: "--checkers left it out."}
			continue
		}
		canJudge = canJudge || proto.Capabilities().Has(c.Needs)
		findings[i] = runIfSupported(c, proto, rec)
		// Whoever names a checker must hear that it had nothing to judge.
		if findings[i].Cause == finding.NotApplicable && slices.Contains(j.Checkers, c.Name) {
			findings[i].Cause = ""
		}
	}
	// A checker's first violation is all that it reports, so a known one would hide the rest.
	// One may be known only as the consequence of another that such a search brings up.
	searched := make([]bool, len(all))
	for again := true; again; {
		again = false
		for i, c := range all {
			if !searched[i] && findings[i].Verdict == finding.Violation && j.Known.Covering(run, findings[i], findings) != "" {
				searched[i] = true
				again = true
				findings = append(findings, c.Others(rec, findings[i])...)
			}
		}
	}
	if !canJudge {
		findings = append(findings, NothingJudged(proto.Name))
	}
	return findings
}

// NothingJudged keeps a run from passing when none of the chosen checkers can judge its subject.
func NothingJudged(subject string) finding.Finding {
	return finding.Finding{
		Checker: "harness", Verdict: finding.Inconclusive, Cause: "no checker",
		Summary: "None of the checkers that --checkers names can judge " + subject + ".",
	}
}

// CheckerNames lists the checkers of every protocol and workload.
func (h *Harness) CheckerNames() (names []string) {
	for i := range h.Protocols {
		proto := &h.Protocols[i]
		for _, name := range proto.Served() {
			workload, _ := proto.Workload(name) // It knows those that it serves.
			for _, c := range checkers(proto, workload, CheckOptions{}) {
				names = append(names, c.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
