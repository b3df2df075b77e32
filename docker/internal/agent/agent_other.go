//go:build !linux

package agent

import "errors"

// Serve fails, since containers run Linux.
func Serve(string) error { return errors.New("the agent runs on Linux only") }
