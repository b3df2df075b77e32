package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
)

// commandVariable holds the shell words that start this program. The Makefile and
// faulttest set it, so that the commands in a report work in a fresh clone.
const commandVariable = "FAULTLINE_COMMAND"

// commandLine words a command that can be pasted into a shell.
func commandLine(args ...string) string { return programWords() + " " + shellescape.QuoteCommand(args) }

func programWords() string {
	if words := os.Getenv(commandVariable); words != "" {
		return words
	}
	// What "go run" builds is gone, or out of date, by the time that anyone reads the command.
	if info, ok := debug.ReadBuildInfo(); ok && strings.Contains(os.Args[0], string(filepath.Separator)+"go-build") {
		return "go run " + shellescape.Quote(info.Path)
	}
	name := filepath.Base(os.Args[0])
	if onPath, err := exec.LookPath(name); err != nil || onPath != os.Args[0] {
		name = os.Args[0]
	}
	return shellescape.Quote(name)
}

// fitToProtocols keeps the help of a program with protocols of its own from showing what it cannot run.
func (a *app) fitToProtocols(root *cobra.Command) {
	names := a.harness.Protocols.Names()
	if slices.Contains(names, "scp") && slices.Contains(names, "kauri") {
		return
	}
	name := filepath.Base(os.Args[0])
	root.Use, root.Short = name, "Test "+strings.Join(names, " and ")+" under faults"
	root.Example = fmt.Sprintf("  %s list\n  %[1]s run %s --seeds 10\n  %[1]s replay faultline-out/latest", programWords(), names[0])
	ours := strings.NewReplacer("  faultline ", "  "+programWords()+" ")
	theirs := regexp.MustCompile(`(?m)^.*\b(scp|kauri)\b.*\n?`)
	for _, cmd := range root.Commands() {
		cmd.Example = strings.TrimRight(ours.Replace(theirs.ReplaceAllString(cmd.Example, "")), "\n")
		cmd.Hidden = cmd.Hidden || cmd.Name() == "bench" && !slices.Contains(names, "kauri")
		for flag, only := range protocolFlags {
			if f := cmd.Flags().Lookup(flag); f != nil && !slices.Contains(names, only) {
				f.Hidden = true
			}
		}
	}
}
