// Package shell formats the commands that Faultline prints for a person to paste.
package shell

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"

	"al.essio.dev/pkg/shellescape"

	"github.com/faultline/faultline/internal/bubble"
)

// Variable holds the shell words that start this program. The Makefile and
// faulttest set it, so that the commands in a report work in a fresh clone.
const Variable = "FAULTLINE_COMMAND"

// Command formats a command that can be pasted into a shell.
func Command(args ...string) string { return Program() + " " + shellescape.QuoteCommand(args) }

// OverlayFlag makes the go command build with the overlay, in any module that requires Faultline.
const OverlayFlag = `-overlay "$(go run github.com/faultline/faultline/cmd/faultline overlay)"`

// Go returns the start of a go command that builds a program as this one was built.
func Go(verb string) string {
	if bubble.Repeats() {
		return "go " + verb + " " + OverlayFlag
	}
	return "go " + verb
}

// Program returns the shell words that start this program.
func Program() string {
	if words := os.Getenv(Variable); words != "" {
		return words
	}
	return startedAs()
}

// startedAs is remembered, since each run of a sweep asks and the answer takes a search of PATH.
var startedAs = sync.OnceValue(func() string {
	// What "go run" builds is gone, or out of date, by the time that anyone reads the command.
	info, ok := debug.ReadBuildInfo()
	if ok && strings.Contains(os.Args[0], string(filepath.Separator)+"go-build") {
		return Go("run") + " " + shellescape.Quote(info.Path)
	}
	name := filepath.Base(os.Args[0])
	if onPath, err := exec.LookPath(name); err != nil || onPath != os.Args[0] {
		name = os.Args[0]
	}
	return shellescape.Quote(name)
})
