package disk

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_AARCH64

var flagTests = map[uint32]flagTest{
	unix.SYS_OPENAT: {arg: 2, flags: changingOpen},
	unix.SYS_MMAP:   {arg: 3, flags: unix.MAP_SHARED},
}

func withNativeCalls(calls map[uint32]func(*call)) map[uint32]func(*call) {
	calls[unix.SYS_MMAP] = (*call).mapShared
	calls[unix.SYS_RENAMEAT] = func(c *call) { c.rename(c.path(0, 1), c.path(2, 3), 0) }
	return calls
}
