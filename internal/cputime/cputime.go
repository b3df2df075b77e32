// Package cputime measures work in a way that other load on the machine does not change.
package cputime

import (
	"syscall"
	"time"
)

// Used returns the CPU time of this process so far.
func Used() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on bad arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
