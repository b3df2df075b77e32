package cli

import (
	"runtime/debug"
	"testing"
)

func TestABuildIsNamedByItsCommit(t *testing.T) {
	const hash = "0123456789abcdef0123456789abcdef01234567"
	for _, c := range []struct{ version, revision, modified, want string }{
		{"v0.0.0-20260102030405-0123456789ab+dirty", hash, "true", "0123456789ab-dirty"},
		{"v1.2.0", hash, "false", "0123456789ab"},
		{"v0.0.0-20260102030405-0123456789ab", "", "", "0123456789ab"},
		{"v1.2.1-0.20260102030405-0123456789ab", "", "", "0123456789ab"},
		{"v1.2.0", "", "", "v1.2.0"},
		{"(devel)", "", "", "unknown"},
	} {
		info := &debug.BuildInfo{
			Main:     debug.Module{Version: c.version},
			Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: c.revision}, {Key: "vcs.modified", Value: c.modified}},
		}
		if got := nameBuild(info); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
