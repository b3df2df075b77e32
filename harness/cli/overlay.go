package cli

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/faultline/faultline/internal/overlay"
)

func (a *app) overlayCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "overlay",
		Short: "Print the path of a build overlay that makes goroutines deterministic",
		Long: `Print the path of a file for "go build -overlay" and "go test -overlay". In a
program built with it, the seed decides the order of a node's goroutines, select
cases and map keys, and what math/rand and crypto/rand return. Never ship such
a program.

The overlay is made from the source of the installed Go, in your cache folder.`,
		Example: examples("overlay"),
		Args:    needsNone,
		RunE: func(cmd *cobra.Command, _ []string) error {
			toolchain, err := overlay.Installed(cmd.Context())
			if err != nil {
				return err
			}
			cache, err := os.UserCacheDir()
			if err != nil {
				return err
			}
			path, err := toolchain.Write(filepath.Join(cache, "faultline", "overlay"))
			if err != nil {
				return err
			}
			a.sayf("%s", block(path))
			return nil
		},
	}
}
