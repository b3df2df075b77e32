package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/faultline/faultline/internal/suggest"
	"github.com/faultline/faultline/internal/tomlfile"
)

// Paths are from the root of the repository.
const (
	catalogDir = "harness/mutants/catalog"
	plansDir   = "harness/mutants/plans"
	extension  = ".toml"
)

// mutant is one seeded bug.
type mutant struct {
	name string
	// Protocol names the swarm that is to catch it.
	Protocol string `toml:"protocol"`
	// Example says that the protocol is the library of that name in examples/.
	Example bool   `toml:"example"`
	Summary string `toml:"summary"`
	// Replaces says which known fault it stands in for, and why that one cannot show here.
	Replaces string `toml:"replaces"`
	// Invisible says why the bug can cause no fork, stall, crash or wrong answer, so that only a protocol's own checkers see it.
	Invisible string `toml:"invisible"`
	// Flags go to each of its sweeps.
	Flags []string `toml:"flags"`
	Edits []edit   `toml:"edit"`
}

type edit struct {
	File string `toml:"file"`
	Old  string `toml:"old"`
	New  string `toml:"new"`
}

// load reads the mutants that match the patterns, or without any all of them.
func load(patterns []string) ([]mutant, error) {
	files, err := os.ReadDir(catalogDir)
	if err != nil {
		return nil, fmt.Errorf("run this from the root of the repository: %w", err)
	}
	var known []string
	for _, file := range files {
		known = append(known, strings.TrimSuffix(file.Name(), extension))
	}
	names, err := matching(known, patterns)
	if err != nil {
		return nil, err
	}
	mutants := make([]mutant, len(names))
	for i, name := range names {
		text, err := os.ReadFile(filepath.Join(catalogDir, name+extension))
		if err == nil {
			err = tomlfile.Decode(text, &mutants[i])
		}
		if err != nil {
			return nil, fmt.Errorf("mutant %s: %w", name, err)
		}
		mutants[i].name = name
	}
	return mutants, nil
}

func matching(known, patterns []string) (names []string, err error) {
	if len(patterns) == 0 {
		return known, nil
	}
	for _, pattern := range patterns {
		matches := slices.DeleteFunc(slices.Clone(known), func(name string) bool {
			matched, _ := filepath.Match(pattern, name) // A malformed pattern matches nothing.
			return !matched
		})
		if len(matches) == 0 {
			return nil, suggest.Unknown("mutant", pattern, known)
		}
		names = append(names, matches...)
	}
	return names, nil
}

func (m *mutant) planFile() string { return filepath.Join(plansDir, m.name+extension) }

// patched returns the new text of each file that the mutant edits.
func (m *mutant) patched() (map[string]string, error) {
	files := map[string]string{}
	for _, e := range m.Edits {
		_, read := files[e.File]
		if !read {
			text, err := os.ReadFile(e.File)
			if err != nil {
				return nil, fmt.Errorf("mutant %s: %w", m.name, err)
			}
			files[e.File] = string(text)
		}
		n := strings.Count(files[e.File], e.Old)
		if n != 1 {
			return nil, fmt.Errorf("mutant %s no longer applies: %s holds this text %d times, not once:\n%s", m.name, e.File, n, e.Old)
		}
		files[e.File] = strings.Replace(files[e.File], e.Old, e.New, 1)
	}
	return files, nil
}

// mainPackage returns the folder of the program that holds the mutant's protocol.
func (m *mutant) mainPackage() string {
	if m.Example {
		return filepath.Join("examples", m.Protocol)
	}
	return "cmd/faultline"
}

// writeOverlay writes the edited files into dir, and returns the file that lists them for go build.
// A library also gets the overlay that makes it repeat.
func (m *mutant) writeOverlay(dir string, files map[string]string) (string, error) {
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	if m.Example {
		base, err := repeatOverlay()
		if err == nil {
			err = json.Unmarshal(base, &overlay)
		}
		if err != nil {
			return "", fmt.Errorf("faultline overlay: %w", err)
		}
	}
	for file, text := range files {
		source, err := filepath.Abs(file)
		if err != nil {
			return "", err
		}
		overlay.Replace[source] = filepath.Join(dir, strings.ReplaceAll(file, "/", "_"))
		if err := os.WriteFile(overlay.Replace[source], []byte(text), 0o600); err != nil {
			return "", err
		}
	}
	text, err := json.Marshal(overlay)
	if err != nil {
		return "", err
	}
	overlayFile := filepath.Join(dir, "overlay.json")
	return overlayFile, os.WriteFile(overlayFile, text, 0o600)
}

var repeatOverlay = sync.OnceValues(func() ([]byte, error) {
	command := exec.Command("go", "run", "./cmd/faultline", "overlay")
	command.Stderr = os.Stderr
	path, err := command.Output()
	if err != nil {
		return nil, err
	}
	return os.ReadFile(strings.TrimSpace(string(path)))
})

// build compiles the program with the mutant's edits laid over the source, which stays as it is.
func (m *mutant) build(binary, commit string) error {
	files, err := m.patched()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "faultline-mutant-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	overlayFile, err := m.writeOverlay(dir, files)
	if err != nil {
		return err
	}
	binary, err = filepath.Abs(binary)
	if err != nil {
		return err
	}
	if m.name != "" {
		commit += "+" + m.name
	}
	build := exec.Command("go", "build", "-overlay", overlayFile, "-o", binary,
		"-ldflags", "-s -w -X github.com/faultline/faultline/harness/cli.commit="+commit)
	build.Dir = m.mainPackage()
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	if err != nil {
		return fmt.Errorf("mutant %s does not build: %w\n%s", m.name, err, output)
	}
	return nil
}
