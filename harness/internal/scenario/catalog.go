package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/internal/suggest"
)

// Catalog holds the TOML of a program's built-in scenarios, by name.
type Catalog map[string][]byte

// SwarmSuffix ends the name of a protocol's swarm scenario.
const SwarmSuffix = "-swarm"

// NewCatalog gathers the protocols' own scenarios, and gives each protocol a standard run and a swarm if it lacks one.
func NewCatalog(protocols registry.List) (Catalog, error) {
	c := Catalog{}
	for i := range protocols {
		proto := &protocols[i]
		if err := c.addFiles(proto.Scenarios); err != nil {
			return nil, fmt.Errorf("the scenarios of %s: %w", proto.Name, err)
		}
		for name, text := range usualScenarios(proto) {
			if c[name] == nil {
				c[name] = []byte(text)
			}
		}
	}
	return c, nil
}

func (c Catalog) addFiles(files fs.FS) error {
	if files == nil {
		return nil
	}
	return fs.WalkDir(files, ".", func(file string, _ fs.DirEntry, err error) error {
		name, isScenario := strings.CutSuffix(path.Base(file), ".toml")
		switch {
		case err != nil || !isScenario:
		case c[name] != nil:
			err = fmt.Errorf("there already is a scenario %q", name)
		default:
			c[name], err = fs.ReadFile(files, file)
		}
		return err
	})
}

func usualScenarios(proto *registry.Entry) map[string]string {
	standard := `faults = ["partition", "delay", "pause", "kill", "twin"]` + "\n"
	if proto.CrashOnly {
		standard = `faults = ["partition", "delay", "pause", "kill"]` + "\n"
	}
	swarm := "swarm = true\nfaults = \"all\"\n"
	if proto.Server != nil {
		// A client that sits out a whole partition on one write never reads the member that is cut off.
		standard += "timeout = \"500ms\"\n"
		// A swarm's own few seconds would pass in real restarts, with no time left for work.
		swarm += "duration = \"20s\"\n"
	}
	const head = "description = %q\nprotocol = %q\n"
	return map[string]string{
		proto.Name:               fmt.Sprintf(head, "The standard run of "+proto.Name, proto.Name) + standard,
		proto.Name + SwarmSuffix: fmt.Sprintf(head, "Runs in which the seed picks the size, the workload and the kinds of fault", proto.Name) + swarm,
	}
}

// Names lists the scenarios in alphabetical order.
func (c Catalog) Names() []string { return slices.Sorted(maps.Keys(c)) }

// Source returns the TOML of a scenario.
func (c Catalog) Source(name string) ([]byte, error) {
	if c[name] == nil {
		return nil, suggest.Unknown("scenario", name, c.Names())
	}
	return c[name], nil
}

// Load reads a built-in scenario or, failing that, a file.
func (c Catalog) Load(nameOrPath string) (*Scenario, error) {
	text, unknown := c.Source(nameOrPath)
	if unknown != nil {
		var err error
		text, err = os.ReadFile(nameOrPath)
		if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(nameOrPath, "./") {
			return nil, unknown
		} else if err != nil {
			return nil, err
		}
	}
	s, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", nameOrPath, err)
	}
	s.Name = cmp.Or(s.Name, strings.TrimSuffix(filepath.Base(nameOrPath), filepath.Ext(nameOrPath)))
	// A file names its topology from its own folder, wherever the command runs.
	if unknown != nil && strings.ContainsAny(s.Topology, "./") && !filepath.IsAbs(s.Topology) {
		s.Topology = filepath.Join(filepath.Dir(nameOrPath), s.Topology)
	}
	return s, nil
}
