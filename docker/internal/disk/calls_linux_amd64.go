package disk

import (
	"maps"

	"golang.org/x/sys/unix"
)

const nativeArch = unix.AUDIT_ARCH_X86_64

var flagTests = map[uint32]flagTest{
	unix.SYS_OPENAT: {arg: 2, flags: changingOpen},
	unix.SYS_OPEN:   {arg: 1, flags: changingOpen},
	unix.SYS_MMAP:   {arg: 3, flags: unix.MAP_SHARED},
}

func withNativeCalls(calls map[uint32]func(*call)) map[uint32]func(*call) {
	maps.Copy(calls, map[uint32]func(*call){
		unix.SYS_MMAP:     (*call).mapShared,
		unix.SYS_OPEN:     func(c *call) { c.open(c.path(workingDir, 0), c.number(1)) },
		unix.SYS_CREAT:    func(c *call) { c.open(c.path(workingDir, 0), unix.O_CREAT|unix.O_TRUNC) },
		unix.SYS_MKDIR:    func(c *call) { c.create(c.path(workingDir, 0), "") },
		unix.SYS_MKNOD:    func(c *call) { c.create(c.path(workingDir, 0), "") },
		unix.SYS_SYMLINK:  func(c *call) { c.create(c.path(workingDir, 1), "") },
		unix.SYS_LINK:     func(c *call) { c.create(c.path(workingDir, 1), c.path(workingDir, 0)) },
		unix.SYS_UNLINK:   func(c *call) { c.remove(c.path(workingDir, 0)) },
		unix.SYS_RMDIR:    func(c *call) { c.remove(c.path(workingDir, 0)) },
		unix.SYS_RENAME:   func(c *call) { c.rename(c.path(workingDir, 0), c.path(workingDir, 1), 0) },
		unix.SYS_RENAMEAT: func(c *call) { c.rename(c.path(0, 1), c.path(2, 3), 0) },
	})
	return calls
}
