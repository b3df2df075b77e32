package disk

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/faultline/faultline/docker/internal/disk/unsynced"
)

// files holds open those of the watched folder that a power loss may need. A
// file thus outlives its last name, and its inode's number goes to no other.
type files struct {
	root string
	held map[unsynced.File]*file
}

type file struct {
	id unsynced.File
	// fd is opened with O_PATH, which works for every type of file and needs no permission.
	fd int
	// reader is opened at the first read.
	reader *os.File
}

func isRegular(stat *unix.Stat_t) bool { return stat.Mode&unix.S_IFMT == unix.S_IFREG }

func isDir(stat *unix.Stat_t) bool { return stat.Mode&unix.S_IFMT == unix.S_IFDIR }

func linkTo(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// inodeAt returns zero if the path names nothing.
func inodeAt(path string) uint64 {
	var stat unix.Stat_t
	_ = unix.Lstat(path, &stat)
	return stat.Ino
}

func (fs *files) contains(path string) bool {
	return path == fs.root || strings.HasPrefix(path, fs.root+"/")
}

// resolve returns the plain path of a directory entry, or "" if it lies outside the folder.
func (fs *files) resolve(path string) string {
	dir, name := filepath.Split(path)
	fd, err := unix.Open(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer func() { _ = unix.Close(fd) }()
	dir, err = os.Readlink(linkTo(fd))
	if err != nil || !fs.contains(dir) || name == "." || name == ".." {
		return ""
	}
	return filepath.Join(dir, name)
}

// regular returns the regular file of the folder to which the path leads, or nil.
func (fs *files) regular(path string) *file {
	if path == "" {
		return nil
	}
	f := fs.hold(path, 0)
	if f == nil || !isRegular(f.stat()) {
		return nil
	}
	return f
}

// named returns what a directory entry names, even if that is a symbolic link.
func (fs *files) named(path string) unsynced.File {
	f := fs.hold(path, unix.O_NOFOLLOW)
	if f == nil {
		return 0
	}
	return f.id
}

func (fs *files) hold(path string, flags int) *file {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC|flags, 0)
	if err != nil {
		return nil
	}
	f := &file{fd: fd}
	if !fs.contains(f.path()) {
		f.close()
		return nil
	}
	f.id = unsynced.File(f.stat().Ino)
	if fs.held[f.id] != nil {
		f.close()
	} else {
		fs.held[f.id] = f
	}
	return fs.held[f.id]
}

// release closes all files but those that are needed.
func (fs *files) release(needed map[unsynced.File]bool) {
	for id, f := range fs.held {
		if !needed[id] {
			f.close()
			delete(fs.held, id)
		}
	}
}

func (f *file) path() string {
	path, _ := os.Readlink(linkTo(f.fd)) // The descriptor is our own.
	return path
}

func (f *file) stat() *unix.Stat_t {
	stat := new(unix.Stat_t)
	_ = unix.Fstat(f.fd, stat) // The descriptor is our own.
	return stat
}

func (f *file) size() int64 { return f.stat().Size }

func (f *file) openReader() (err error) {
	if f.reader == nil {
		f.reader, err = os.Open(linkTo(f.fd))
	}
	return err
}

// read returns fewer bytes where the file ends.
func (f *file) read(offset, length int64) ([]byte, error) {
	if length == 0 {
		return nil, nil
	}
	if err := f.openReader(); err != nil {
		return nil, err
	}
	data := make([]byte, length)
	n, err := f.reader.ReadAt(data, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

func (f *file) close() {
	_ = unix.Close(f.fd)
	if f.reader != nil {
		_ = f.reader.Close()
	}
}
