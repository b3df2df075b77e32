package disk

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notification is the kernel's struct seccomp_notif: one call that waits for an answer.
type notification struct {
	id     uint64
	thread uint32
	_      uint32
	number uint32
	arch   uint32
	_      uint64
	args   [6]uint64
}

// response is the kernel's struct seccomp_notif_resp.
type response struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

// refused are the calls that set up asynchronous I/O, whose syncs no filter sees.
// They fail as on a kernel without them, and most programs then use ordinary calls.
var refused = []uint32{unix.SYS_IO_URING_SETUP, unix.SYS_IO_SETUP}

// filter returns the program that picks the calls to stop.
func filter() []unix.SockFilter {
	// These are offsets in the kernel's struct seccomp_data, on a little-endian machine.
	const numberAt, archAt, argsAt = 0, 4, 16
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	ifEqual := func(value uint32, skipIfSo, skipIfNot uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jt: skipIfSo, Jf: skipIfNot}
	}
	allow := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}
	notify := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF}
	refuse := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}

	program := []unix.SockFilter{load(archAt), ifEqual(nativeArch, 1, 0), notify, load(numberAt)}
	for _, number := range refused {
		program = append(program, ifEqual(number, 0, 1), refuse)
	}
	for _, number := range slices.Sorted(maps.Keys(calls)) {
		test, hasTest := flagTests[number]
		if hasTest {
			ifFlagged := unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K, K: test.flags, Jf: 1}
			program = append(program, ifEqual(number, 0, 4), load(argsAt+8*test.arg), ifFlagged, notify, allow)
		} else {
			program = append(program, ifEqual(number, 0, 1), notify)
		}
	}
	return append(program, allow)
}

// installFilter acts on the calling thread and on all that it becomes or starts.
func installFilter() (listener, error) {
	if nativeArch == 0 {
		return 0, errors.New("disk faults work on amd64 and arm64 only")
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	instructions := filter()
	program := unix.SockFprog{Len: uint16(len(instructions)), Filter: &instructions[0]}
	// Without the second flag, each signal would start a call that is held back all over again.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	fd, _, errno := unix.RawSyscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, fmt.Errorf("the kernel refused a seccomp listener, which needs Linux 5.19: %w", errno)
	}
	return listener(fd), nil
}

// listener is the descriptor on which a filter's notifications arrive.
type listener int

func (l listener) ioctl(request uintptr, argument unsafe.Pointer) unix.Errno {
	for {
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l), request, uintptr(argument))
		if errno != unix.EINTR {
			return errno
		}
	}
}

// preferSameCore has the caller and the watcher hand one core back and forth. Before Linux 6.6 it does nothing.
func (l listener) preferSameCore() {
	_ = unix.IoctlSetInt(int(l), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
}

// next returns nil once the filter's last process is gone.
func (l listener) next() (*notification, error) {
	for {
		// On older kernels a receive would wait for ever once the processes are gone.
		ready := []unix.PollFd{{Fd: int32(l), Events: unix.POLLIN}}
		_, err := unix.Poll(ready, -1)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return nil, err
		case ready[0].Revents&unix.POLLHUP != 0:
			return nil, nil
		case ready[0].Revents&unix.POLLIN == 0:
			continue
		}
		n := new(notification)
		errno := l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(n))
		if errno == 0 {
			return n, nil
		}
		// ENOENT says that a signal took the call back.
		if errno != unix.ENOENT {
			return nil, errno
		}
	}
}

// waits reports whether the caller is still alive.
func (l listener) waits(n *notification) bool {
	return l.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&n.id)) == 0
}

// proceed lets the kernel carry out the call. It fails only if the caller has died.
func (l listener) proceed(n *notification) {
	_ = l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}))
}

// fail ends the call with an error.
func (l listener) fail(n *notification, errno unix.Errno) {
	_ = l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response{id: n.id, errno: -int32(errno)}))
}
