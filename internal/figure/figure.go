// Package figure describes a page of measurements as plain data, so that the code
// that measures and the code that draws need not know each other.
package figure

// Page sets simulated figures beside published ones.
type Page struct {
	Title    string
	Intro    []string
	Sections []Section
}

// Section answers one question.
type Section struct {
	Title string
	// Lead comes before the charts, and Notes after them.
	Lead   string
	Charts []Chart
	Notes  []string
	Table  Table
}

// Table has a text column first, and then columns of numbers.
type Table struct {
	Head []string
	Rows [][]string
}

// Chart is a line chart.
type Chart struct {
	Title  string
	X, Y   Axis
	Series []Series
}

// Axis takes its range from the points. A linear one includes zero; a
// logarithmic one leaves out points that are not above zero.
type Axis struct {
	Label string
	Log   bool
}

// Series is one line. Those of one name have one colour throughout a section,
// which may have up to five names.
type Series struct {
	Name      string
	Published bool
	Points    []Point
}

// Point is one measurement.
type Point struct{ X, Y float64 }
