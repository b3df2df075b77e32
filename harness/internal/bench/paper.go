package bench

import (
	"context"
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/internal/figure"
)

// failedRunError says that one of the paper's runs did not pass its checkers.
type failedRunError struct {
	Setup   Setup
	Verdict finding.Verdict
	Finding finding.Finding
}

func (e failedRunError) Error() string {
	return fmt.Sprintf("the run with %+v: %s: %s", e.Setup, e.Finding.Checker, e.Finding.Summary)
}

// evaluation measures the paper's sections, and runs each setup only once. After an error it runs no more, and gives empty results.
type evaluation struct {
	run     func(Setup) (Result, error)
	results map[Setup]Result
	err     error
}

// Paper repeats the evaluation of Kauri's paper. It calls done after each section.
func (b *Bench) Paper(ctx context.Context, done func(title string)) (figure.Page, error) {
	return writePaper(func(s Setup) (Result, error) { return b.Run(ctx, s) }, done)
}

func writePaper(run func(Setup) (Result, error), done func(title string)) (figure.Page, error) {
	s := &evaluation{run: run, results: map[Setup]Result{}}
	page := figure.Page{Title: "Kauri's published evaluation, repeated"}
	for _, measure := range []func() figure.Section{s.throughput, s.stretch, s.latency, s.tradeOffs, s.crashes, s.byzantine} {
		section := measure()
		if s.err != nil {
			return figure.Page{}, s.err
		}
		page.Sections = append(page.Sections, section)
		done(section.Title)
	}
	bls := Aggregate.costs()
	list := List.costs()
	page.Intro = []string{
		fmt.Sprintf("Every solid line is a simulation: Faultline's own replicas, on modelled links and processors. "+
			"The honest nodes agreed in each of the %d runs. Dashed lines are measurements on Grid'5000 by Neiheiser, Matos and "+
			"Rodrigues (SOSP 2021), from the plot data in github.com/Raycoms/Kauri-Public. Like theirs, our figures count certified "+
			"blocks unless they say committed. A block is %d kbit of %d-byte transactions.", len(s.results), usualBlockKbit, transactionBytes),
		fmt.Sprintf("A node shares its uplink fairly among its transfers and has one core, which only signatures keep busy. "+
			"BLS takes %v to sign, %v to add, and %v plus %v a signer to verify. A signature in a list has %d bytes, and takes %v to make and "+
			"%v to verify. These are benchmarks of the signatures that Faultline uses; no constant is fitted to a published figure.",
			bls.Share, bls.Add, bls.VerifyAggregate, bls.PerSigner, List.size().PerSigner, list.Share, list.PerSigner),
	}
	return page, nil
}

func (s *evaluation) measure(setup Setup) Result {
	r, known := s.results[setup]
	if known || s.err != nil {
		return r
	}
	r, s.err = s.run(setup)
	if s.err == nil && r.Verdict != finding.Pass {
		s.err = failedRunError{Setup: setup, Verdict: r.Verdict, Finding: r.Findings[0]}
	}
	s.results[setup] = r
	return r
}

// comparison is a chart with a simulated and a published line for each name.
type comparison struct{ figure.Chart }

func compare(title string, x, y figure.Axis) *comparison {
	return &comparison{figure.Chart{Title: title, X: x, Y: y}}
}

func (c *comparison) add(name string, published bool, x, y float64) {
	at := slices.IndexFunc(c.Series, func(s figure.Series) bool { return s.Name == name && s.Published == published })
	if at < 0 {
		at = len(c.Series)
		c.Series = append(c.Series, figure.Series{Name: name, Published: published})
	}
	c.Series[at].Points = append(c.Series[at].Points, figure.Point{X: x, Y: y})
}

func (c *comparison) simulated(name string, x, y float64) { c.add(name, false, x, y) }

func (c *comparison) published(name string, x, y float64) { c.add(name, true, x, y) }

func (c *comparison) both(name string, x int, simulated, published float64) {
	c.simulated(name, float64(x), simulated)
	c.published(name, float64(x), published)
}

var (
	throughputAxis    = figure.Axis{Label: "tx/s"}
	logThroughputAxis = figure.Axis{Label: "tx/s", Log: true}
	latencyAxis       = figure.Axis{Label: "ms to certify"}
)

func whole(v float64) string { return fmt.Sprintf("%.0f", v) }

func difference(simulated, published float64) string {
	return fmt.Sprintf("%+.0f%%", 100*(simulated/published-1))
}

func (l links) String() string { return fmt.Sprintf("%s: %v, %v", l.name, l.rtt, l.bandwidth) }
