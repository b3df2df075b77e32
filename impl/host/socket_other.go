//go:build !linux

package host

import "syscall"

// tuneSocket has nothing to do: only clients run here, and their links are never faulty.
func tuneSocket(_, _ string, _ syscall.RawConn) error { return nil }
