package folder

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
)

const dataDir = "data"

// The bounds on the copy of one node's data folder.
const (
	maxDataBytes   = 256 << 20
	maxDataEntries = 10_000
)

// DataFolder is the path of the copy of a node's data folder within a run folder.
func DataFolder(node string) string { return path.Join(dataDir, node) }

// SaveData unpacks a tar archive of a node's data folder, whose names all begin with that folder's own.
// The server wrote it, so only plain files and folders are made, and only inside the copy.
// It returns what it left out, each with the reason.
func SaveData(dir, node string, archive io.Reader) (leftOut []string, err error) {
	target := filepath.Join(dir, DataFolder(node))
	if err := os.MkdirAll(target, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(target)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	entries := tar.NewReader(archive)
	room := int64(maxDataBytes)
	for range maxDataEntries {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return leftOut, nil
		}
		if err != nil {
			return leftOut, err
		}
		_, name, _ := strings.Cut(entry.Name, "/")
		name = path.Clean(name)
		switch {
		case !filepath.IsLocal(name):
			leftOut = append(leftOut, fmt.Sprintf("%.100q (outside the folder)", name))
		case entry.Typeflag == tar.TypeDir:
			err = root.MkdirAll(name, 0o777)
		case entry.Typeflag != tar.TypeReg:
			leftOut = append(leftOut, fmt.Sprintf("%.100q (a link or a special file)", name))
		case entry.Size > room:
			leftOut = append(leftOut, fmt.Sprintf("%.100q (beyond %d MiB)", name, maxDataBytes>>20))
		default:
			room -= entry.Size
			err = writeSparse(root, name, entries)
		}
		if err != nil {
			return leftOut, err
		}
	}
	return append(leftOut, fmt.Sprintf("any files after the first %d", maxDataEntries)), nil
}

// writeSparse leaves holes for runs of zeros, since servers set aside far more room for their logs than they use.
func writeSparse(root *os.Root, name string, content io.Reader) (err error) {
	file, err := root.Create(name)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	w := &sparseWriter{file: file}
	if _, err := io.Copy(w, content); err != nil {
		return err
	}
	return file.Truncate(w.size)
}

type sparseWriter struct {
	file *os.File
	size int64
}

func (w *sparseWriter) Write(b []byte) (int, error) {
	at := w.size
	w.size += int64(len(b))
	if bytes.Count(b, []byte{0}) == len(b) {
		return len(b), nil
	}
	return w.file.WriteAt(b, at)
}

// MoveData moves the copies of the data folders, if there are any, from one run folder to another.
func MoveData(from, to string) error {
	err := os.Rename(filepath.Join(from, dataDir), filepath.Join(to, dataDir))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}
