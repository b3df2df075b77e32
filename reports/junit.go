package reports

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/internal/plaintext"
	"github.com/faultline/faultline/internal/plural"
	"github.com/faultline/faultline/internal/results"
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
	Output  lines         `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    lines  `xml:",chardata"`
}

// lines is text whose only line breaks are those between its elements.
type lines []string

func (l lines) MarshalText() ([]byte, error) {
	escaped := make([]string, len(l))
	for i, line := range l {
		escaped[i] = plaintext.Line(line)
	}
	return []byte(strings.Join(escaped, "\n")), nil
}

func newJUnitCase(class, name string, output ...string) junitCase {
	return junitCase{Class: plaintext.Line(class), Name: plaintext.Line(name), Output: output}
}

func newJUnitProblem(message string, text lines) *junitProblem {
	return &junitProblem{Message: plaintext.Line(clip(message, maxLine)), Text: text}
}

// WriteJUnit writes a test case for each group, each scenario that passed, and the campaign
// as a whole. Their names stay the same from night to night, and one fails unless the verdict is a pass.
func WriteJUnit(w io.Writer, c *results.Campaign) error {
	suite := junitSuite{junitTotals: junitTotals{Name: "faultline"}}
	whole := newJUnitCase("campaign", "is conclusive", Headline(c))
	whole.Output = append(whole.Output, Caveats(c)...)
	if len(c.Gaps) > 0 {
		whole.Error = newJUnitProblem(c.Gaps[0], c.Gaps)
		suite.Errors++
	}
	suite.Cases = append(suite.Cases, whole)
	for _, g := range c.Groups {
		suite.addGroup(g)
	}
	for _, e := range c.Known {
		suite.addKnown(e)
	}
	for _, row := range c.Rows {
		// The runs that failed are in the groups.
		passed := row.Counts[finding.Pass]
		if passed > 0 && row.Counts[finding.Violation]+row.Counts[finding.Error] == 0 {
			output := lines{fmt.Sprintf("%s of %s passed.", count(passed), plural.Of(row.Counts.Runs(), "run"))}
			output = append(output, rowCaveats(row)...)
			suite.Cases = append(suite.Cases, newJUnitCase(row.Protocol+"."+row.Runtime, row.Title(), output...))
		}
	}
	var seconds float64
	for _, s := range c.Shards {
		seconds += s.Elapsed.Seconds()
	}
	suite.Tests = len(suite.Cases)
	suite.Time = fmt.Sprintf("%.3f", seconds)
	text, err := xml.MarshalIndent(junitSuites{junitTotals: suite.junitTotals, Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

func (s *junitSuite) addGroup(g *results.Group) {
	e := &g.Example
	text := lines{GroupTitle(g), e.Summary}
	if e.Command != "" {
		text = append(text, fmt.Sprintf("Repeat, on commit %s: %s", e.Build, e.Command))
	}
	if e.Shrunk != "" {
		text = append(text, fmt.Sprintf("Shrunk to %s: %s", e.Size, e.Shrunk))
	}
	if e.KnownLine != "" {
		text = append(text, "To mark it as a known bug, add to a --known file: "+e.KnownLine)
	}
	for _, m := range g.Members {
		if m != e.Member {
			text = append(text, fmt.Sprintf("Also, on commit %s: %s", m.Build, m.Command))
		}
	}
	problem := newJUnitProblem(e.Summary, text)
	test := newJUnitCase(g.Protocol, g.Cause)
	switch {
	case g.Runs == 0:
		test.Output = text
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
