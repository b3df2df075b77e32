package campaign

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/internal/testbed"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/results"
	"github.com/faultline/faultline/reports"
)

var protocols = testbed.Protocols

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// result is a run that tripped the checkers, each given as "checker: cause".
func result(seed uint64, causes ...string) Result {
	run := &finding.Run{Scenario: "s", Protocol: "scp", Runtime: "sim", Seed: seed, Verdict: finding.Pass, Command: fmt.Sprint("run ", seed)}
	for _, both := range causes {
		name, cause, _ := strings.Cut(both, ": ")
		run.Verdict = finding.Violation
		if name == "activity" || cause == finding.Overloaded || cause == finding.Outgrown {
			run.Verdict = finding.Inconclusive
		}
		run.Findings = append(run.Findings, finding.Finding{Checker: name, Cause: cause, Verdict: run.Verdict, Summary: both})
	}
	return ResultOf(run)
}

func summaryOf(runs ...Result) *Summary {
	s := newSummary()
	for _, r := range runs {
		s.Add(r, protocols)
	}
	s.Conclude()
	return s
}

func groupsOf(s *Summary) (groups []string) {
	for _, g := range s.Groups {
		groups = append(groups, strings.TrimSpace(fmt.Sprintf("%s %d %s", g.Cause, g.Runs, g.Mark)))
	}
	return groups
}

func TestOneBugIsOneGroupAndABaselineMarksIt(t *testing.T) {
	s := summaryOf(result(1, "agreement: fork", "accountability: culprits", "scp-justified: decision"), result(2, "crash: hang"), result(3, "crash: panic"))
	for seed := range uint64(5000) {
		s.Add(result(9000-seed, "scp-justified: vote"), protocols)
	}
	s.Compare("older", summaryOf(result(7, "state: differs"), result(8, "crash: panic")))
	s.Compare("last night", summaryOf(result(7, "liveness: stall"), result(8, "crash: hang")))
	s.Conclude()
	want := []string{"scp-justified 5001 new", "crash: hang 1 recurring", "crash: panic 1 new", "liveness 0 not seen again"}
	if diff := cmp.Diff(want, groupsOf(s)); diff != "" {
		t.Error(diff)
	}
	if g := s.Groups[0]; len(g.Members) != mostMembers || g.Members[1].Seed != 4001 || g.Symptoms["agreement: fork"] != 1 {
		t.Errorf("the group should list its first seeds, and its fork: %+v", g)
	}
	if got := s.Groups[0].Example.Summary; got != "scp-justified: decision" {
		t.Errorf("the example should show the finding that names its group, not %q", got)
	}
}

func TestASecondBugUnderOneCheckerIsNotRecurring(t *testing.T) {
	old := result(1, "agreement: fork", "scp-justified: vote")
	for want, tonight := range map[results.Mark]Result{
		results.Recurring:  result(2, "scp-justified: vote"),
		results.NewSymptom: result(2, "agreement: fork", "scp-justified: counter"),
	} {
		shard := summaryOf(tonight)
		shard.Compare("last night", summaryOf(old))
		merged := summaryOf(old)
		merged.merge(shard)
		merged.Conclude()
		g := merged.Groups[0]
		said := reports.Headline(&merged.Campaign) + reports.Symptoms(g)
		isNamed := strings.Contains(said, "(0 new, 1 with a new symptom).scp-justified: counter (1, new)")
		if g.Mark != want || isNamed != (want == results.NewSymptom) {
			t.Errorf("the group is %q, want %q: %s", g.Mark, want, said)
		}
	}
}

func TestTheVerdict(t *testing.T) {
	as := func(role results.Role, expect string, r Result) Result {
		r.Role, r.Expect = role, expect
		return r
	}
	idle := "activity: " + finding.Starved
	for name, test := range map[string]struct {
		last Result
		want finding.Verdict
	}{
		"a rare inconclusive seed":   {result(0, idle), finding.Pass},
		"a rare storm":               {result(0, "harness: outgrew its memory"), finding.Inconclusive},
		"a rare overloaded stall":    {result(0, "liveness: overloaded"), finding.Inconclusive},
		"an inconclusive regression": {as(results.Regression, "", result(0, idle)), finding.Inconclusive},
		"a starved control":          {as(results.Control, "agreement", result(0, idle)), finding.Inconclusive},
		"a control that trips":       {as(results.Control, "agreement", result(0, "agreement: fork")), finding.Pass},
		"a control that passes":      {as(results.Control, "agreement", result(0)), finding.Violation},
		"a violation":                {result(0, "agreement: fork"), finding.Violation},
	} {
		if s := summaryOf(append(slices.Repeat([]Result{result(1)}, 200), test.last)...); s.Verdict != test.want {
			t.Errorf("%s gives %s, want %s", name, s.Verdict, test.want)
		}
	}
	if s := summaryOf(); s.Verdict != finding.Inconclusive {
		t.Errorf("no run at all gives %s", s.Verdict)
	}
}

func TestOneInconclusiveRunAmongFewDoesNotDecideACampaign(t *testing.T) {
	for _, test := range []struct {
		what               string
		runs, inconclusive int
		want               finding.Verdict
	}{
		{results.WhatCampaign, 60, 1, finding.Pass},
		{results.WhatCampaign, 60, 2, finding.Inconclusive},
		{results.WhatCampaign, 60, 60, finding.Inconclusive},
		{results.WhatCampaign, 4, 1, finding.Inconclusive},
		{"sweep", 60, 1, finding.Inconclusive},
	} {
		idle := slices.Repeat([]Result{result(0, "activity: idle")}, test.inconclusive)
		s := summaryOf(append(idle, slices.Repeat([]Result{result(1)}, test.runs-test.inconclusive)...)...)
		s.Shards = []results.Shard{{Selection: results.Selection{What: test.what, Of: 1}, Finished: true}}
		s.Conclude()
		if s.Verdict != test.want || s.Rows[0].Counts[finding.Inconclusive] != test.inconclusive {
			t.Errorf("%+v gives %s and the counts %v", test, s.Verdict, s.Rows[0].Counts)
		}
	}
}

func TestStallsAndWhatWasNotJudgedSurviveAMerge(t *testing.T) {
	stalled := result(1)
	stalled.Stalled = true
	stalled.NotJudged = []finding.Finding{{Checker: "liveness"}, {Checker: "determinism", Cause: finding.NotApplicable}}
	merged := summaryOf(result(2), result(3), stalled, stalled)
	if merged.Verdict != finding.Pass {
		t.Errorf("two stalls in four runs give %s", merged.Verdict)
	}
	merged.merge(summaryOf(stalled, stalled))
	merged.Conclude()
	if row := merged.Rows[0]; row.Stalled != 4 || !cmp.Equal(row.NotJudged, map[string]int{"liveness": 4}) {
		t.Errorf("the row is %+v", row)
	}
	if merged.Verdict != finding.Inconclusive || !strings.Contains(merged.Gaps[0], "before the heal") {
		t.Errorf("four stalls in six runs give %s: %q", merged.Verdict, merged.Gaps)
	}
}

func TestASavedPlanMayAlwaysStall(t *testing.T) {
	stalled := result(1)
	stalled.Stalled = true
	stalled.Scripted = true
	merged := newSummary()
	merged.merge(summaryOf(slices.Repeat([]Result{stalled}, 6)...))
	merged.Conclude()
	if merged.Verdict != finding.Pass {
		t.Errorf("it gives %s, where its sweep passed", merged.Verdict)
	}
}

func TestPruningAndReportsSpareWhatTheUserPutAmongTheRuns(t *testing.T) {
	dir := t.TempDir()
	b := open(t, dir, 1)
	passed := inFolder(t, dir, result(1))
	notes := filepath.Join(passed.Dir, "notes.txt")
	check(t, os.WriteFile(notes, []byte("mine"), 0o666), b.Add(passed), b.Add(inFolder(t, dir, result(2, "state: a"))))
	testbed.Must(os.Stat(notes))

	report := t.TempDir()
	inFolder(t, report, result(2, "state: a"))
	for range 2 {
		check(t, testbed.Must(Merge([]string{dir}, "", protocols)).Write(report))
		wantFolders(t, report, "2 2-2")
	}
	check(t, (&Merger{Summary: summaryOf(result(3))}).Write(report))
	wantFolders(t, report, "2")
}

func open(t *testing.T, dir string, maxDisk int64) *ResultLog {
	b := testbed.Must(Open(dir, Options{Protocols: protocols, Shard: results.Shard{Selection: results.Selection{Of: 1}}, Resume: true, MaxDisk: maxDisk}))
	t.Cleanup(func() { _ = b.Close() })
	return b
}

// folderPrefix makes the name of a folder one that a run could have.
const folderPrefix = "20270101-000000-s-sim-"

// inFolder gives the run a folder of about 100 kB, named by its seed.
func inFolder(t *testing.T, dir string, r Result) Result {
	r.Dir = filepath.Join(dir, runsFolder, fmt.Sprint(folderPrefix, r.Seed))
	check(t, os.MkdirAll(r.Dir, 0o777), os.WriteFile(filepath.Join(r.Dir, "trace.zst"), make([]byte, 90<<10), 0o666), folder.SaveResult(r.Run))
	return r
}

func wantFolders(t *testing.T, dir, want string) {
	t.Helper()
	var names []string
	for _, entry := range testbed.Must(os.ReadDir(filepath.Join(dir, runsFolder))) {
		names = append(names, strings.TrimPrefix(entry.Name(), folderPrefix))
	}
	if got := strings.Join(names, " "); got != want {
		t.Errorf("the run folders are %q, want %q", got, want)
	}
}

func TestTheCapDropsPassesFirstAndNeverAnOnlyExample(t *testing.T) {
	dir := t.TempDir()
	b := open(t, dir, reportsSize+350<<10)
	for i, step := range []struct{ cause, folders string }{
		{"", "1"}, {"state: a", "1 2"}, {"state: a", "1 2 3"}, {"", "2 3 4"}, {"chain: b", "2 3 5"},
		{"validity: c", "2 5 6"}, {"durability: d", "2 5 6 7"}, {"", "2 5 6 7"},
	} {
		r := result(uint64(i + 1))
		if step.cause != "" {
			r = result(r.Seed, step.cause)
		}
		check(t, b.Add(inFolder(t, dir, r)))
		wantFolders(t, dir, step.folders)
	}
	if s := testbed.Must(load(dir)); s.Runs != 8 || len(s.Notes) != 2 || len(testbed.Must(os.ReadFile(filepath.Join(dir, logFile)))) > 0 {
		t.Errorf("all runs should count, the log should go, and the notes should say so: %+v", s.Campaign)
	}
}

func TestAGroupKeepsItsSmallestShrunkExample(t *testing.T) {
	dir := t.TempDir()
	b := open(t, dir, 1)
	for i, nodes := range []int{7, 4, 10} {
		r := inFolder(t, dir, result(uint64(i+1), "state: a"))
		check(t, b.Add(r))
		// The cap leaves no room for a second example, so shrinking finds its folder gone.
		r = inFolder(t, dir, r)
		r.Shrunk = r.Dir + "-shrunk-1"
		p := testbed.Must((&scenario.Scenario{Protocol: "scp", Nodes: &nodes}).Plan(protocols, 1))
		check(t, os.Mkdir(r.Shrunk, 0o777), os.WriteFile(filepath.Join(r.Shrunk, folder.PlanFile), testbed.Must(plan.Marshal(p)), 0o666), b.AddShrunk(r))
	}
	report := t.TempDir()
	check(t, testbed.Must(Merge([]string{dir}, "", protocols)).Write(report))
	wantFolders(t, report, "2 2-shrunk-1")
	if e := testbed.Must(load(report)).Groups[0].Example; e.Shrunk != "runs/"+folderPrefix+"2-shrunk-1" || !strings.Contains(e.Size, "4 nodes") {
		t.Errorf("the example is %+v", e)
	}
}

func TestResumingForgetsWhatWasNotSavedButAViolationInContainers(t *testing.T) {
	dir := t.TempDir()
	b := open(t, dir, 1<<30)
	check(t, b.Add(inFolder(t, dir, result(1, "state: a"))))
	saved := testbed.Must(os.ReadFile(filepath.Join(dir, logFile)))
	for seed, runtime := range map[uint64]string{2: "sim", 3: "docker"} {
		uncounted := result(seed, "state: a")
		uncounted.Runtime = runtime
		uncounted.Notes = []string{b.RunNote()}
		inFolder(t, dir, uncounted)
	}
	// These two are the user's: a run that was made by hand, and any other folder.
	inFolder(t, dir, result(4, "state: a"))
	check(t, os.Mkdir(filepath.Join(dir, runsFolder, "thesis"), 0o777))
	testbed.Must(b.file.WriteString(`{"scenario":"s","se`))
	check(t, b.Close())

	if done := open(t, dir, 1<<30).Done("sim"); done != 1 {
		t.Errorf("it resumes after %d runs", done)
	}
	wantFolders(t, dir, "1 3 4 thesis")
	if diff := cmp.Diff(string(saved), string(testbed.Must(os.ReadFile(filepath.Join(dir, logFile))))); diff != "" {
		t.Error(diff)
	}
}

func TestABadSummaryIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"format": 99, "rows": 1}`:       "newer faultline",
		`{"format": 1, "ro`:               "damaged",
		`{"format": 1}`:                   "checksum",
		`{}`:                              "damaged",
		`{"format": 1, "groups": [null]}`: "damaged",
		`{"format": 1, "groups": [{"example": {"dir": "runs/../.."}}]}`: "damaged",
	} {
		dir := t.TempDir()
		check(t, os.WriteFile(filepath.Join(dir, summaryFile), []byte(text), 0o666))
		if _, err := Merge([]string{dir}, "", protocols); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}
