package checker

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/plural"
)

// Crash demands that no honest node or client panics or hangs.
var Crash = CrashOn(nil)

// CrashOn is Crash, and also demands that no honest node logs a line that matches one of the patterns.
func CrashOn(fatalLines []*regexp.Regexp) Checker {
	return Checker{
		Name:       "crash",
		Check:      func(rec *record.Record) finding.Finding { return checkCrash(rec, fatalLines) },
		Violations: func(rec *record.Record) []finding.Finding { return slices.Collect(crashes(rec, fatalLines)) },
	}
}

// variableParts matches the numbers, names and hashes that differ between two hits of one bug.
var variableParts = regexp.MustCompile(`\w*\d\w*`)

// crashes yields each hang, and each panic and fatal line of an honest node.
func crashes(rec *record.Record, fatalLines []*regexp.Regexp) iter.Seq[finding.Finding] {
	return func(yield func(finding.Finding) bool) {
		// diskFailed holds the nodes whose running process got an I/O error from a fault, and so may rightly give up.
		var diskFailed plan.Set
		for i, e := range rec.Each(record.Hang, record.Panic, record.Point, record.Down, record.Log) {
			more := true
			switch {
			case e.Kind == record.Hang:
				// A hang ends a simulation, so it cannot be excused.
				more = yield(hung(rec, i))
			case e.Kind == record.Panic && !rec.Guarantee.Byzantine.Has(e.Actor):
				more = yield(panicked(rec, i))
			case e.Kind == record.Point && string(e.Data) == record.DiskFailedPoint:
				diskFailed.Add(e.Actor)
			case e.Kind == record.Down:
				diskFailed.Remove(e.Actor)
			case e.Kind == record.Log && rec.Honest(e.Actor) && !diskFailed.Has(e.Actor):
				matched := slices.IndexFunc(fatalLines, func(pattern *regexp.Regexp) bool { return pattern.Match(e.Data) })
				more = matched < 0 || yield(loggedFatalLine(rec, i, fatalLines[matched]))
			}
			if !more {
				return
			}
		}
	}
}

func checkCrash(rec *record.Record, fatalLines []*regexp.Regexp) finding.Finding {
	for f := range crashes(rec, fatalLines) {
		return f
	}
	excused := 0
	for range rec.Each(record.Panic) {
		excused++
	}
	switch {
	case excused > 0:
		return Passed("No honest node panicked or hung; Byzantine ones panicked %s.", plural.Of(excused, "time"))
	case len(fatalLines) > 0:
		return Passed("No honest node ended by itself, or printed a line that matches one of %s.", plural.Of(len(fatalLines), "fatal pattern"))
	}
	return Passed("No node panicked or hung in %d events.", len(rec.Trace))
}

func crashAt(rec *record.Record, place int) finding.Finding {
	e := &rec.Trace[place]
	return finding.Finding{Verdict: finding.Violation, Nodes: []plan.ID{e.Actor}, At: e.At, Events: []int{place}}
}

func hung(rec *record.Record, place int) finding.Finding {
	f := crashAt(rec, place)
	f.Cause = "hang"
	f.Summary = fmt.Sprintf("%s hung at %v: it never finished its work on one event.", rec.Plan.Name(f.Nodes[0]), Round(f.At))
	return f
}

// PanicCause is the same for two panics that differ only in numbers, names and hashes.
func PanicCause(message string) string {
	return "panic: " + variableParts.ReplaceAllString(message, "_")
}

// panickingFunction finds, in a Go traceback, the first call below panic that is not the runtime's own.
var panickingFunction = regexp.MustCompile(`(?m)^panic\(.*\n(?:\t.*\n|(?:internal/)?runtime[./].*\n)*(?:.*/)?(.+)\(.*\)$`)

func panicked(rec *record.Record, place int) finding.Finding {
	e := &rec.Trace[place]
	f := crashAt(rec, place)
	message, _, _ := strings.Cut(string(e.Data), "\n")
	f.Cause = PanicCause(message)
	f.Summary = fmt.Sprintf("%s panicked at %v: %s.", rec.Plan.Name(e.Actor), Round(e.At), message)
	f.Detail = string(e.Data)
	next := place + 1
	if next < len(rec.Trace) && rec.Trace[next].Kind == record.Log && rec.Trace[next].Actor == e.Actor {
		f.Detail += "\n" + string(rec.Trace[next].Data)
		// Go words every nil dereference or bad index alike, so only the place tells two such bugs apart.
		function := panickingFunction.FindStringSubmatch(f.Detail)
		if strings.HasPrefix(message, "runtime error: ") && function != nil {
			f.Cause += " in " + function[1]
		}
		return f
	}
	before, _ := linesAround(rec, place)
	if rec.Guarantee.Polled && len(before) > 0 {
		f.Summary += fmt.Sprintf(" Its last line was: %.300s", before[len(before)-1])
		f.Detail += "\n" + strings.Join(before, "\n")
	}
	return f
}

func loggedFatalLine(rec *record.Record, place int, pattern *regexp.Regexp) finding.Finding {
	e := &rec.Trace[place]
	line := strings.Join(strings.Fields(string(e.Data)), " ")
	f := crashAt(rec, place)
	// The rest of the line may hold a stack or a hash, which would part two hits of one bug.
	f.Cause = fmt.Sprintf("logged: %.100s", variableParts.ReplaceAllString(string(e.Data[pattern.FindIndex(e.Data)[0]:]), "_"))
	f.Summary = fmt.Sprintf("%s logged a fatal error at %v, and kept running: %.300s", rec.Plan.Name(e.Actor), Round(e.At), line)
	death, died := deathAfter(rec, place)
	if died && strings.Contains(string(rec.Trace[death].Data), strings.TrimSpace(string(e.Data))) {
		// The death already names the line.
		f.Cause = panicked(rec, death).Cause
		f.Summary = fmt.Sprintf("%s panicked at %v: %s.", rec.Plan.Name(e.Actor), Round(e.At), rec.Trace[death].Data)
	} else if died {
		f.Summary = fmt.Sprintf("%s logged a fatal error at %v, and died at %v: %.300s", rec.Plan.Name(e.Actor), Round(e.At), Round(rec.Trace[death].At), line)
	}
	if died {
		f.Events = append(f.Events, death)
	}
	before, after := linesAround(rec, place)
	f.Detail = strings.Join(slices.Concat(before, []string{string(e.Data)}, after), "\n")
	return f
}

// deathAfter finds the Panic that ended the process of the event at that place, if one did.
func deathAfter(rec *record.Record, place int) (death int, died bool) {
	for i := place + 1; i < len(rec.Trace); i++ {
		e := &rec.Trace[i]
		if e.Actor == rec.Trace[place].Actor && (e.Kind == record.Panic || e.Kind == record.Down) {
			return i, e.Kind == record.Panic
		}
	}
	return 0, false
}

// linesAround returns what the process of the event at that place printed just before it, and just after.
func linesAround(rec *record.Record, place int) (before, after []string) {
	const mostBefore, mostAfter = 15, 60
	collect := func(step, most int) (lines []string) {
		for i := place + step; i >= 0 && i < len(rec.Trace) && len(lines) < most; i += step {
			e := &rec.Trace[i]
			switch {
			case e.Actor != rec.Trace[place].Actor:
			case e.Kind == record.Boot:
				return lines
			case e.Kind == record.Log && len(e.Data) > 0:
				lines = append(lines, fmt.Sprintf("%.1000s", e.Data))
			}
		}
		return lines
	}
	before = collect(-1, mostBefore)
	slices.Reverse(before)
	return before, collect(1, mostAfter)
}
