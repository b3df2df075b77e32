package badinput

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/faultline/faultline/harness/internal/testbed"
)

func FuzzTopology(f *testing.F) {
	for _, path := range testbed.Must(filepath.Glob("../topology/testdata/*.*")) {
		f.Add(string(testbed.Must(os.ReadFile(path))), uint8(0), uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, place, choice uint8) {
		path := filepath.Join(t.TempDir(), "topology.txt")
		must(t, os.WriteFile(path, withExtreme(text, place, choice), 0o666))
		if p, err := planOf(fmt.Appendf(nil, "protocol = 'scp'\nduration = '100ms'\nclients = 1\ntopology = %q", path), 1); err == nil {
			runBriefly(t, p)
		}
	})
}
