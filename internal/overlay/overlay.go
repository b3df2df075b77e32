// Package overlay makes a file for "go build -overlay" from the installed Go's
// source. A program built with it has the seeded scheduler that package bubble uses.
package overlay

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/faultline/faultline/internal/atomicfile"
)

// Toolchain is an installation of Go, as "go env" describes it.
type Toolchain struct {
	Root        string `json:"GOROOT"`
	Version     string `json:"GOVERSION"`
	ModuleCache string `json:"GOMODCACHE"`
}

// Installed returns the toolchain that the go command uses in the current folder.
func Installed(ctx context.Context) (Toolchain, error) {
	var t Toolchain
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, "go", "env", "-json", "GOROOT", "GOVERSION", "GOMODCACHE")
	command.Stderr = &stderr
	answer, err := command.Output()
	if err != nil {
		return t, fmt.Errorf("the overlay is made from the installed Go, but \"go env\" failed: %w %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return t, json.Unmarshal(answer, &t)
}

// Write puts the overlay in a folder under cache that is named for its contents, and returns the path of its file.
func (t Toolchain) Write(cache string) (string, error) {
	files, err := t.files()
	if err != nil {
		return "", err
	}
	names := slices.Sorted(maps.Keys(files))
	hash := sha256.New()
	for _, name := range names {
		fmt.Fprintf(hash, "%q%q", t.path(name), files[name])
	}
	dir, err := filepath.Abs(filepath.Join(cache, fmt.Sprintf("%s-%x", goRelease, hash.Sum(nil)[:6])))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	replace := map[string]string{}
	for _, name := range names {
		path := filepath.Join(dir, strings.ReplaceAll(name, "/", "_")+".txt")
		replace[t.path(name)] = path
		if err := writeIfChanged(path, []byte(files[name])); err != nil {
			return "", err
		}
	}
	list, err := json.MarshalIndent(struct{ Replace map[string]string }{replace}, "", "\t")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "overlay.json")
	return path, writeIfChanged(path, list)
}

// writeIfChanged never shows half a file to a build that runs at the same time.
func writeIfChanged(path string, text []byte) error {
	old, err := os.ReadFile(path)
	if err == nil && bytes.Equal(old, text) {
		return nil
	}
	return atomicfile.Write(path, text)
}

func (t Toolchain) path(name string) string { return filepath.Join(t.Root, "src", name) }

// files returns the text of each file that the overlay changes or adds.
func (t Toolchain) files() (map[string]string, error) {
	release, _, _ := strings.Cut(t.Version, " ")
	if version.Lang(release) != goRelease {
		return nil, fmt.Errorf("the overlay fits %s, but the installed Go is %s; install %[1]s, or build without the overlay", goRelease, t.Version)
	}
	if t.ModuleCache != "" && strings.HasPrefix(t.Root, t.ModuleCache+string(filepath.Separator)) {
		return nil, fmt.Errorf("the go command downloaded %s into its module cache, where no overlay can replace files; install that version from https://go.dev/dl", t.Version)
	}
	files := map[string]string{}
	for name, file := range additions {
		text, err := source.ReadFile(file)
		if err != nil {
			return nil, err
		}
		files[name] = string(text)
	}
	for _, e := range edits {
		if files[e.file] == "" {
			text, err := os.ReadFile(t.path(e.file))
			if err != nil {
				return nil, fmt.Errorf("the overlay needs the source of %s: %w", t.Version, err)
			}
			files[e.file] = string(text)
		}
		edited, err := e.apply(files[e.file])
		if err != nil {
			return nil, fmt.Errorf("the overlay does not fit %s: in %s, %w", t.Version, t.path(e.file), err)
		}
		files[e.file] = edited
	}
	return files, nil
}

func (e edit) apply(text string) (string, error) {
	start, end := 0, len(text)
	if e.within != "" {
		start = strings.Index(text, "\n"+e.within)
		if start < 0 {
			return "", errors.New(e.within + " is missing")
		}
		declaration, _, _ := strings.Cut(text[start:], "\n}\n")
		end = start + len(declaration)
	}
	part := text[start:end]
	found := strings.Count(part, e.anchor)
	if found != e.times {
		return "", fmt.Errorf("the count of %q is %d, not %d", e.anchor, found, e.times)
	}
	return text[:start] + strings.ReplaceAll(part, e.anchor, strings.ReplaceAll(e.replacement, "@", e.anchor)) + text[end:], nil
}
