package topology

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/suggest"
	"github.com/faultline/faultline/internal/tomlfile"
)

// maxFileSize is some thirty times a snapshot of the whole Stellar network.
const maxFileSize = 32 << 20

// Load returns a built-in topology at its own size, or reads a file. A file may
// hold nodes that are in no quorum; ForRun leaves them out.
func Load(nameOrPath string) (Topology, error) {
	if slices.Contains(Names(), nameOrPath) {
		return Builtin(nameOrPath, 0)
	}
	file, err := os.Open(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(nameOrPath, "./") {
		return Topology{}, fmt.Errorf("%w (no file has that name either)", suggest.Unknown("topology", nameOrPath, Names()))
	} else if err != nil {
		return Topology{}, err
	}
	defer func() { _ = file.Close() }() // Nothing was written.
	t, err := read(file)
	if err != nil {
		return Topology{}, fmt.Errorf("%s: %w", nameOrPath, err)
	}
	return t, nil
}

var (
	// A TOML file may open with a bracket too, but then a key follows.
	opensJSON = regexp.MustCompile(`^\s*(\{|\[\s*[{\]])`)
	ownKey    = regexp.MustCompile(`(?mi)^\s*("?(quorum|node)"?\s*=|\[\[\s*"?node"?\s*\]\])`)
)

// read tells the format from the content, since these files go by many names.
func read(file io.Reader) (Topology, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	switch {
	case err != nil:
		return Topology{}, err
	case len(text) > maxFileSize:
		return Topology{}, fmt.Errorf("the file is larger than %d MiB", maxFileSize>>20)
	case len(bytes.TrimSpace(text)) == 0:
		return Topology{}, errors.New("the file is empty")
	case opensJSON.Match(text):
		return readJSON(text)
	case ownKey.Match(text):
		return readOwn(text)
	}
	return readConfig(text)
}

// readOwn reads Faultline's TOML, which is the quorum and [[node]] of a plan.
func readOwn(text []byte) (Topology, error) {
	var file struct {
		Quorum *plan.QuorumSet `toml:"quorum"`
		Nodes  []plan.Node     `toml:"node"`
	}
	if at := secretSeed.FindIndex(text); at != nil {
		return Topology{}, fmt.Errorf("line %d holds a secret key; name nodes by anything else", 1+bytes.Count(text[:at[0]], []byte("\n")))
	}
	if err := tomlfile.Decode(text, &file); err != nil {
		return Topology{}, err
	}
	t := Topology{Nodes: file.Nodes}
	if file.Quorum != nil && len(t.Nodes) == 0 {
		t = sharing(*file.Quorum, file.Quorum.Everyone())
	}
	if err := checkSize(len(t.Nodes)); err != nil {
		return Topology{}, err
	}
	for _, node := range t.Nodes {
		switch {
		case node.TwinOf != "":
			return Topology{}, fmt.Errorf("node %q: a twin belongs in a scenario, not in a topology", node.Name)
		case node.Quorum == nil && file.Quorum == nil:
			return Topology{}, fmt.Errorf("node %q has no quorum; give it one, or put one for all at the top of the file", node.Name)
		}
	}
	// Any node's set can stand in for the clients' while the nodes are checked.
	t.Quorum = *cmp.Or(file.Quorum, t.Nodes[0].Quorum)
	if err := t.Plan().ValidateActors(); err != nil {
		return Topology{}, err
	}
	if file.Quorum == nil {
		t.Quorum = t.commonestSet()
	}
	return t, nil
}

func checkSize(nodes int) error {
	if nodes < 1 || nodes > plan.MaxNodes {
		return fmt.Errorf("it names %d nodes; it must name from 1 to %d", nodes, plan.MaxNodes)
	}
	return nil
}

// Find returns the nodes that a person means by a node's name or public key or,
// failing that, an organisation's name. A name may be spelt as in the file.
func (t Topology) Find(word string) (plan.Set, error) {
	spells := func(name string) bool { return name != "" && (name == word || strings.EqualFold(name, plain(word))) }
	for _, matches := range []func(plan.Node) bool{
		func(n plan.Node) bool { return word != "" && (n.Name == word || t.Keys[n.Name] == word) },
		func(n plan.Node) bool { return spells(n.Name) },
		func(n plan.Node) bool { return spells(n.Org) },
	} {
		var found plan.Set
		for id, node := range t.Nodes {
			if matches(node) {
				found.Add(plan.ID(id))
			}
		}
		if found != nil {
			return found, nil
		}
	}
	return nil, suggest.Unknown("node", word, t.Plan().Names(plan.FirstN(len(t.Nodes))))
}
