package disk

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"github.com/faultline/faultline/docker/internal/disk/unsynced"
)

// mostMapped leaves most of the descriptors for other files.
const mostMapped = mostFiles / 4

// mappedFiles follows the files that a process has mapped for writing. No call announces a write to
// memory, so it keeps a copy of each as of its last sync, for a power loss to compare with the file.
// That also covers the file's ordinary writes, which undone alone could leave a sector that never existed.
type mappedFiles struct {
	files *files
	// synced holds nil for a file whose copy is still to be taken.
	synced map[unsynced.File]*unsynced.Image
	// failure is why some file has no copy. It matters only to a power loss.
	failure error
}

func (m *mappedFiles) has(id unsynced.File) bool {
	_, found := m.synced[id]
	return found
}

// add follows a file from now on. Its dirty pages outlive the mapping and the process.
func (m *mappedFiles) add(id unsynced.File) {
	switch {
	case m.has(id):
	case len(m.synced) == mostMapped:
		m.failure = fmt.Errorf("it has mapped more than %d files for writing", mostMapped)
	default:
		m.synced[id] = nil
	}
}

func (m *mappedFiles) sync(id unsynced.File) {
	if m.has(id) {
		m.synced[id] = nil
	}
}

func (m *mappedFiles) syncAll() {
	for id := range m.synced {
		m.synced[id] = nil
	}
}

// takeCopies takes those that are due, except of a file that may still lack a synchronous write.
func (m *mappedFiles) takeCopies(isWrittenThrough func(unsynced.File) bool) {
	for id, image := range m.synced {
		if image != nil || isWrittenThrough(id) || m.failure != nil {
			continue
		}
		m.synced[id], m.failure = m.files.held[id].image(mostUnsynced - m.size())
	}
}

func (m *mappedFiles) size() (bytes int64) {
	for _, image := range m.synced {
		if image != nil {
			bytes += int64(len(image.Data))
		}
	}
	return bytes
}

// hold adds the mapped files to those that a power loss needs. It drops one that is deleted for good.
func (m *mappedFiles) hold(needed map[unsynced.File]bool) {
	for id := range m.synced {
		if needed[id] || m.files.held[id].stat().Nlink > 0 {
			needed[id] = true
		} else {
			delete(m.synced, id)
		}
	}
}

// addChanges puts into the log what has changed in each file since its last sync. No process may be using the folder.
func (m *mappedFiles) addChanges(log *unsynced.Log) error {
	if m.failure != nil {
		return m.failure
	}
	for id, was := range m.synced {
		if was == nil {
			continue
		}
		is, err := m.files.held[id].image(mostUnsynced)
		if err != nil {
			return err
		}
		log.AddDifference(id, *was, *is)
	}
	return nil
}

func (m *mappedFiles) forget() {
	clear(m.synced)
	m.failure = nil
}

// image reads the file up to the hole at its end, since programs map far more than they use.
func (f *file) image(mostBytes int64) (*unsynced.Image, error) {
	if err := f.openReader(); err != nil {
		return nil, err
	}
	var end int64
	for {
		next, err := f.reader.Seek(end, unix.SEEK_DATA)
		if err == nil {
			next, err = f.reader.Seek(next, unix.SEEK_HOLE)
		}
		if errors.Is(err, unix.ENXIO) {
			break
		}
		if err != nil {
			return nil, err
		}
		end = next
	}
	if end > mostBytes {
		return nil, fmt.Errorf("the files that it has mapped for writing, such as %s, hold more than %s", f.path(), humanize.IBytes(mostUnsynced))
	}
	data, err := f.read(0, end)
	return &unsynced.Image{Size: max(f.size(), int64(len(data))), Data: data}, err
}
