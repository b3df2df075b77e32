package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
)

// unrepeatable makes the test program's SCP a system whose runs cannot be replayed.
const unrepeatable = "FAULTLINE_TEST_UNREPEATABLE"

func TestARunThatCannotBeReplayedIsShrunkByRerunning(t *testing.T) {
	t.Parallel()
	setup := withChecker("one") + "export " + unrepeatable + "=1; "
	out := t.TempDir()
	launch(t, setup, shortRun+" --clients 1", out).exits(1)
	original, err := filepath.EvalSymlinks(folder.Latest(out))
	if err != nil {
		t.Fatal(err)
	}
	launch(t, setup, "shrink "+original+" --jobs 1", out).exits(1, "each candidate is rerun", "the shrunk one in 20 of 20 reruns")
	before, err := folder.LoadResult(original)
	if err != nil {
		t.Fatal(err)
	}
	shrunk, err := folder.LoadResult(before.Shrunk)
	if err != nil || shrunk.Verdict != finding.Violation || shrunk.Reruns == nil || !strings.HasSuffix(shrunk.Command, "plan.toml --runtime sim") {
		t.Errorf("got %+v, %v", shrunk, err)
	}
}
