// Package trial holds what the tools for known bugs and for mutants share when they build a program and search with it.
package trial

import (
	"os/exec"
	"strings"
)

// NoDeadline is the --time-budget of a search that its caller ends.
const NoDeadline = "1000h"

// Commit names the checked-out source as the Makefile does.
func Commit() string {
	name, err := exec.Command("git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude", "*").Output()
	if err != nil {
		return "unknown"
	}
	return strings.TrimSpace(string(name))
}
