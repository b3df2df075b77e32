package spill

import (
	"cmp"
	"errors"
	"math"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// file is a temporary file without a name, so that it goes however the process ends. It
// is written with system calls, for which a full disk is an error, and read through mappings.
type file struct {
	*os.File
	folder string
	size   int64
	// mappings holds all that were made, and unused the part of the last that lies beyond size.
	mappings [][]byte
	unused   []byte
}

// createFile prefers /var/tmp to /tmp, which is often held in memory. A bare image has neither.
func createFile() (_ *file, err error) {
	for _, folder := range []string{cmp.Or(os.Getenv("TMPDIR"), "/var/tmp"), os.TempDir(), "."} {
		var f *os.File
		f, err = os.CreateTemp(folder, "faultline-trace")
		if err != nil {
			continue
		}
		err = os.Remove(f.Name())
		if err != nil {
			return nil, errors.Join(err, f.Close())
		}
		return &file{File: f, folder: folder}, nil
	}
	return nil, err
}

func (f *file) append(b []byte) error {
	_, err := f.WriteAt(b, f.size)
	f.size += int64(len(b))
	return err
}

// appendMapped appends the bytes, and returns them as they appear in a mapping.
func (f *file) appendMapped(b []byte) (mapped []byte, err error) {
	// One mapping serves many writes, since a process may have only so many.
	const mappingBytes = 64 << 20
	if len(b) > len(f.unused) {
		f.size = (f.size + mappingBytes - 1) / mappingBytes * mappingBytes
		f.unused, err = f.mapRange(f.size, max(mappingBytes, int64(len(b))))
		if err != nil {
			return nil, err
		}
	}
	mapped = f.unused[:len(b)]
	f.unused = f.unused[len(b):]
	return mapped, f.append(b)
}

func (f *file) mapRange(offset, length int64) ([]byte, error) {
	start, err := unix.MmapPtr(int(f.Fd()), offset, nil, uintptr(length), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, os.NewSyscallError("mmap", err)
	}
	mapping := unsafe.Slice((*byte)(start), length)
	f.mappings = append(f.mappings, mapping)
	trimmed.add(mapping)
	return mapping, nil
}

// room returns how many more bytes the disk takes.
func (f *file) room() int64 {
	var disk unix.Statfs_t
	err := unix.Fstatfs(int(f.Fd()), &disk)
	if err != nil || disk.Blocks == 0 {
		return math.MaxInt64 // Some file systems do not tell.
	}
	return int64(disk.Bavail * uint64(disk.Bsize))
}

// free does nothing to a nil file. It maps zeros in the file's place, and so never lets the addresses be
// used again: a replayed library may have left a goroutine or a cache that still looks at a message.
func (f *file) free() {
	if f == nil {
		return
	}
	for _, mapping := range f.mappings {
		trimmed.remove(mapping)
		// If this fails, the file's room is given back only when the process ends.
		_, _ = unix.MmapPtr(-1, 0, unsafe.Pointer(&mapping[0]), uintptr(len(mapping)), unix.PROT_READ, unix.MAP_FIXED|unix.MAP_PRIVATE|unix.MAP_ANON)
	}
	_ = f.Close() // Nothing more is read from it.
}
