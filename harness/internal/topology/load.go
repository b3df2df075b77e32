package topology

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/suggest"
	"github.com/faultline/faultline/internal/textfile"
)

// maxFileSize is some thirty times a snapshot of the whole Stellar network.
const maxFileSize = 32 << 20

// Load returns a built-in topology at its own size, or reads a file. A file may
// hold nodes that are in no quorum; ForRun leaves them out.
func Load(nameOrPath string) (Topology, error) {
	name := Spelling(nameOrPath)
	if slices.Contains(Names(), name) {
		return Builtin(name, 0)
	}
	text, err := textfile.Load(nameOrPath, maxFileSize)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(nameOrPath, "./") {
		return Topology{}, fmt.Errorf("%w (no file has that name either)", suggest.Unknown("topology", nameOrPath, Names()))
	}
	if err != nil {
		return Topology{}, err
	}
	t, err := read(text)
	if err != nil {
		return Topology{}, fmt.Errorf("%s: %w", nameOrPath, err)
	}
	return t, nil
}

// Spelling corrects the letter case of a built-in topology's name, unless a file is named so.
func Spelling(nameOrPath string) string {
	if _, err := os.Stat(nameOrPath); err == nil {
		return nameOrPath
	}
	return suggest.Spelling(nameOrPath, Names())
}

var (
	// A TOML file may open with a bracket too, but then a key follows.
	opensJSON = regexp.MustCompile(`^\s*(\{|\[\s*[{\]]|\[\[\[)`)
	ownKey    = regexp.MustCompile(`(?mi)^\s*("?(quorum|node)"?\s*=|\[\[\s*"?node"?\s*\]\])`)
)

// read tells the format from the content, since these files go by many names.
func read(text []byte) (Topology, error) {
	switch {
	case len(bytes.TrimSpace(text)) == 0:
		return Topology{}, errors.New("the file is empty")
	case opensJSON.Match(text):
		return readJSON(text)
	case ownKey.Match(text):
		return readOwn(text)
	}
	return readConfig(text)
}

func checkSize(nodes int) error {
	if nodes < 1 || nodes > plan.MaxNodes {
		return fmt.Errorf("it names %d nodes; it must name from 1 to %d", nodes, plan.MaxNodes)
	}
	return nil
}
