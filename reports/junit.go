package reports

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/internal/nightly"
)

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suite junitSuite `xml:"testsuite"`
}

type junitTotals struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitSuite struct {
	junitTotals
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes a test case for each group, each scenario that passed, and the campaign
// as a whole. Their names stay the same from night to night, and one fails unless the verdict is a pass.
func WriteJUnit(w io.Writer, c *nightly.Campaign) error {
	suite := junitSuite{junitTotals: junitTotals{Name: "faultline"}}
	whole := junitCase{Class: "campaign", Name: "is conclusive", Output: Headline(c)}
	if len(c.Gaps) > 0 {
		whole.Error = &junitProblem{Message: c.Gaps[0], Text: strings.Join(c.Gaps, "\n")}
		suite.Errors++
	}
	suite.Cases = append(suite.Cases, whole)
	for _, g := range c.Groups {
		suite.addGroup(g)
	}
	for _, row := range c.Rows {
		// The runs that failed are in the groups.
		if passed := row.Counts[finding.Pass]; passed > 0 && row.Counts[finding.Violation]+row.Counts[finding.Error] == 0 {
			output := fmt.Sprintf("%d of %s passed.", passed, plural(row.Counts.Runs(), "run"))
			suite.Cases = append(suite.Cases, junitCase{Class: row.Protocol + "." + row.Runtime, Name: row.Title(), Output: output})
		}
	}
	var seconds float64
	for _, s := range c.Shards {
		seconds += s.Elapsed.Seconds()
	}
	suite.Tests, suite.Time = len(suite.Cases), fmt.Sprintf("%.3f", seconds)
	text, err := xml.MarshalIndent(junitSuites{junitTotals: suite.junitTotals, Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

func (s *junitSuite) addGroup(g *nightly.Group) {
	e := &g.Example
	lines := []string{GroupTitle(g), e.Summary, fmt.Sprintf("Repeat, on commit %s: %s", e.Build, e.Command)}
	if e.Shrunk != "" {
		lines = append(lines, fmt.Sprintf("Shrunk to %s: %s", e.Size, e.Shrunk))
	}
	for _, m := range g.Members {
		if m != e.Member {
			lines = append(lines, fmt.Sprintf("Also, on commit %s: %s", m.Build, m.Command))
		}
	}
	problem := &junitProblem{Message: clip(e.Summary, maxLine), Text: strings.Join(lines, "\n")}
	test := junitCase{Class: g.Protocol, Name: g.Cause}
	switch {
	case g.Runs == 0:
		test.Output = problem.Text
	case g.Verdict == finding.Violation:
		test.Failure = problem
		s.Failures++
	case g.Verdict == finding.Error:
		test.Error = problem
		s.Errors++
	default:
		test.Skipped = problem
		s.Skipped++
	}
	s.Cases = append(s.Cases, test)
}
