package cli

import (
	"cmp"
	"fmt"
	goruntime "runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/plan"
)

// commit is set by the Makefile, which also knows of mutants and of builds without Go's own stamp.
var commit string

// build names the code that is running.
func build() string {
	var revision, modified, version string
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				revision = fmt.Sprintf("%.12s", setting.Value)
			} else if setting.Key == "vcs.modified" && setting.Value == "true" {
				modified = "-dirty"
			}
		}
		if info.Main.Version != "(devel)" {
			version = info.Main.Version
		}
	}
	return cmp.Or(commit, revision+modified, version, "unknown")
}

func (a *app) versionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "version", Short: "Print the commit and the format versions", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if a.json {
				return printJSON(a.stdout, struct {
					Build        string `json:"build"`
					Go           string `json:"go"`
					PlanFormat   int    `json:"plan_format"`
					FolderFormat int    `json:"folder_format"`
				}{a.harness.Build, goruntime.Version(), plan.Format, folder.Format})
			}
			a.sayf("faultline %s, %s, plan format %d, run folder format %d", a.harness.Build, goruntime.Version(), plan.Format, folder.Format)
			return nil
		},
	}
	a.addJSONFlag(cmd)
	return cmd
}
