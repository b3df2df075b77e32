// Package regressions holds the plans of bugs that were fixed. "faultline shrink RUN --keep FILE" adds one.
//
// It is no part of the Go API.
package regressions

import "embed"

// Folder is where the plans lie in a clone.
const Folder = "harness/regressions"

// Plans holds the plan files, so that an installed program has them too.
//
//go:embed *.toml
var Plans embed.FS
