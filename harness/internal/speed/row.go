package main

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"
)

// row compares two costs.
type row struct {
	work string
	// ours and baseline are in the unit. A baseline of zero was not measured.
	ours, baseline float64
	unit           string
}

func (r row) cells() []string {
	cells := []string{r.work, amount(r.ours, r.unit), "", ""}
	if r.baseline == 0 {
		return cells
	}
	cells[2] = amount(r.baseline, r.unit)
	cells[3] = threeDigits(r.ours/r.baseline) + "× as much"
	if r.unit == "s" && r.ours < r.baseline {
		cells[3] = threeDigits(r.baseline/r.ours) + "× faster"
	}
	return cells
}

func amount(value float64, unit string) string {
	if unit == "s" && value >= 1 {
		return threeDigits(value) + " s"
	}
	scaled, prefix := humanize.ComputeSI(value)
	return threeDigits(scaled) + " " + prefix + unit
}

func threeDigits(value float64) string {
	if value >= 100 {
		return humanize.Commaf(math.Round(value))
	}
	return fmt.Sprintf("%.3g", value)
}
