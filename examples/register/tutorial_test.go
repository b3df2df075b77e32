package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fenced   = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	prompt   = regexp.MustCompile(`(?m)^\$ `)
	fileName = regexp.MustCompile(`^// (\w+\.go)\n`)
)

// TestTutorial follows docs/tutorial.md as a reader does, in an empty folder.
func TestTutorial(t *testing.T) {
	clone, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	blocks := fenced.FindAllStringSubmatch(read(t, filepath.Join(clone, "docs", "tutorial.md")), -1)
	if len(blocks) == 0 {
		t.Fatal("the page has no code blocks")
	}
	t.Setenv("FAULTLINE", clone)
	t.Setenv("FAULTLINE_COMMAND", "") // The Makefile sets it, and printed commands would follow.
	t.Chdir(t.TempDir())
	for _, block := range blocks {
		switch language, text := block[1], block[2]; language {
		case "console":
			for _, exchange := range prompt.Split(text, -1)[1:] {
				run(t, exchange)
			}
		case "diff":
			edit(t, text)
		case "go":
			if name := fileName.FindStringSubmatch(text); name != nil {
				write(t, name[1], text)
			} else if !strings.Contains(read(t, "main.go")+read(t, "main_test.go"), text) {
				t.Errorf("the example no longer holds this excerpt:\n%s", text)
			}
		default:
			t.Fatalf("cannot follow a block of %q:\n%s", language, text)
		}
	}
}

// run takes a command and the lines shown below it, which it must print in that order.
func run(t *testing.T, exchange string) {
	command, shown, _ := strings.Cut(exchange, "\n")
	want := 0
	if strings.HasSuffix(command, "# exits 1") {
		want = 1
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != want {
		t.Fatalf("$ %s\nwant exit status %d, got %v:\n%s", command, want, err, output)
	}
	rest := strings.Split(string(output), "\n")
	for line := range strings.Lines(shown) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSuffix(line, "\n")), `\.\.\.`, ".*")
		at := slices.IndexFunc(rest, regexp.MustCompile("^"+pattern+" *$").MatchString)
		if at < 0 {
			t.Fatalf("$ %s\ndoes not print, in its place, the line\n%sIt prints:\n%s", command, line, output)
		}
		rest = rest[at+1:]
	}
}

// edit applies one hunk to the file that its first line names.
func edit(t *testing.T, diff string) {
	name, hunk, _ := strings.Cut(strings.TrimPrefix(diff, "--- "), "\n")
	var before, after string
	for line := range strings.Lines(hunk) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	text := read(t, name)
	if n := strings.Count(text, before); n != 1 {
		t.Fatalf("this edit fits %d places:\n%s", n, diff)
	}
	write(t, name, strings.Replace(text, before, after, 1))
}

func read(t *testing.T, name string) string {
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func write(t *testing.T, name, text string) {
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}
