package disk

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// caller reads the arguments of a stopped call, through /proc. What it cannot read
// comes back as zero: the kernel will refuse such a call, or its thread has died.
type caller struct {
	*notification
	// denied says that the kernel keeps this thread's files or memory from the watcher.
	denied error
}

// workingDir stands for the directory argument of a call that has none.
const workingDir = -1

func (c *caller) proc(name string) string { return "/proc/" + strconv.Itoa(int(c.thread)) + "/" + name }

func (c *caller) succeeded(err error) bool {
	if errors.Is(err, fs.ErrPermission) {
		c.denied = err
	}
	return err == nil
}

// assumeOwner has the watcher's thread use files as the caller's user. Without
// CAP_SYS_PTRACE, even root may look only into processes of its own user.
func (c *caller) assumeOwner() {
	var stat unix.Stat_t
	if unix.Stat(c.proc(""), &stat) == nil {
		_ = unix.Setfsgid(int(stat.Gid)) // A failure shows at the next try.
		_ = unix.Setfsuid(int(stat.Uid))
	}
	c.denied = nil
}

func (c *caller) number(arg int) int64 { return int64(c.args[arg]) }

func (c *caller) fd(arg int) string { return strconv.Itoa(int(int32(c.args[arg]))) }

// descriptor returns a path to the regular file or directory that an argument holds open, or "".
func (c *caller) descriptor(arg int) string {
	link := c.proc("fd/" + c.fd(arg))
	var stat unix.Stat_t
	if !c.succeeded(unix.Stat(link, &stat)) || !isRegular(&stat) && !isDir(&stat) {
		return ""
	}
	return link
}

// position returns the offset and the flags of an open file.
func (c *caller) position(arg int) (offset, flags int64) {
	info, err := os.ReadFile(c.proc("fdinfo/" + c.fd(arg)))
	if c.succeeded(err) {
		_, _ = fmt.Sscanf(string(info), "pos: %d\nflags: %o", &offset, &flags) // The kernel's format is fixed.
	}
	return offset, flags
}

// memory returns fewer bytes where the mapping ends.
func (c *caller) memory(address, length int64) []byte {
	fd, err := unix.Open(c.proc("mem"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if !c.succeeded(err) {
		return nil
	}
	defer func() { _ = unix.Close(fd) }()
	data := make([]byte, length)
	n, _ := unix.Pread(fd, data, address)
	return data[:max(0, n)]
}

func (c *caller) numberAt(address int64) int64 {
	data := c.memory(address, 8)
	if len(data) < 8 {
		return 0
	}
	return int64(binary.NativeEndian.Uint64(data))
}

// vectorLength adds up the lengths in an array of struct iovec.
func (c *caller) vectorLength(address, count int64) (length int64) {
	const size, most = 16, 1024
	for data := c.memory(address, size*min(max(0, count), most)); len(data) >= size; data = data[size:] {
		length += int64(binary.NativeEndian.Uint64(data[size/2:]))
	}
	return length
}

// path returns a path by which the watcher reaches what the caller named, or "".
func (c *caller) path(dirArg, nameArg int) string {
	text, _, _ := bytes.Cut(c.memory(c.number(nameArg), unix.PathMax), []byte{0})
	name := strings.TrimRight(string(text), "/")
	own, isOwn := strings.CutPrefix(name, "/proc/self/")
	switch {
	case isOwn:
		return c.proc(own)
	case name == "" || name[0] == '/':
		return name
	case dirArg == workingDir || int32(c.args[dirArg]) == unix.AT_FDCWD:
		return c.proc("cwd/" + name)
	}
	return c.proc("fd/" + c.fd(dirArg) + "/" + name)
}

// filesInMemory returns the paths of the files that lie in a range of the caller's memory.
func (c *caller) filesInMemory(address, length uint64) (paths []string) {
	text, err := os.ReadFile(c.proc("maps"))
	if !c.succeeded(err) {
		return nil
	}
	for line := range strings.Lines(string(text)) {
		var start, end uint64
		_, _ = fmt.Sscanf(line, "%x-%x", &start, &end) // The kernel's format is fixed.
		_, name, isFile := strings.Cut(strings.TrimSuffix(line, "\n"), "/")
		if isFile && start < address+length && address < end {
			paths = append(paths, "/"+name)
		}
	}
	return paths
}
