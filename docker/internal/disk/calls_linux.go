package disk

import (
	"math"

	"golang.org/x/sys/unix"
)

// flagTest lets the filter pass a call that changes nothing: one whose argument has none of the flags.
type flagTest struct{ arg, flags uint32 }

const changingOpen = unix.O_CREAT | unix.O_TRUNC

// calls says, for each call that the filter stops, what it is about to do.
var calls = withNativeCalls(map[uint32]func(c *call){
	unix.SYS_WRITE:           func(c *call) { c.write(0, atPosition, c.number(2), 0) },
	unix.SYS_PWRITE64:        func(c *call) { c.write(0, c.number(3), c.number(2), 0) },
	unix.SYS_WRITEV:          func(c *call) { c.writeVector(atPosition, 0) },
	unix.SYS_PWRITEV:         func(c *call) { c.writeVector(c.number(3), 0) },
	unix.SYS_PWRITEV2:        func(c *call) { c.writeVector(c.number(3), c.number(5)) },
	unix.SYS_SENDFILE:        func(c *call) { c.copy(1, 0, 0, c.number(3)) },
	unix.SYS_SPLICE:          func(c *call) { c.copy(0, 2, c.number(3), c.number(4)) },
	unix.SYS_COPY_FILE_RANGE: func(c *call) { c.copy(0, 2, c.number(3), c.number(4)) },
	unix.SYS_FTRUNCATE:       func(c *call) { c.replace(c.descriptor(0), c.number(1), math.MaxInt64) },
	unix.SYS_TRUNCATE:        func(c *call) { c.replace(c.path(workingDir, 0), c.number(1), math.MaxInt64) },
	unix.SYS_FALLOCATE:       (*call).allocate,

	unix.SYS_FSYNC:     (*call).sync,
	unix.SYS_FDATASYNC: (*call).sync,
	unix.SYS_SYNC:      (*call).syncAll,
	unix.SYS_SYNCFS:    (*call).syncAll,
	unix.SYS_MSYNC:     (*call).syncMapping,

	unix.SYS_OPENAT:    func(c *call) { c.open(c.path(0, 1), c.number(2)) },
	unix.SYS_OPENAT2:   func(c *call) { c.open(c.path(0, 1), c.numberAt(c.number(2))) },
	unix.SYS_MKDIRAT:   func(c *call) { c.create(c.path(0, 1), "") },
	unix.SYS_MKNODAT:   func(c *call) { c.create(c.path(0, 1), "") },
	unix.SYS_SYMLINKAT: func(c *call) { c.create(c.path(1, 2), "") },
	unix.SYS_LINKAT:    func(c *call) { c.create(c.path(2, 3), c.path(0, 1)) },
	unix.SYS_UNLINKAT:  func(c *call) { c.remove(c.path(0, 1)) },
	unix.SYS_RENAMEAT2: func(c *call) { c.rename(c.path(0, 1), c.path(2, 3), c.number(4)) },
})
