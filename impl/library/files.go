package library

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"

	"github.com/faultline/faultline/impl/node"
)

// Files is a durable folder of files that are written once, such as snapshots. Each has a header of type H, which is
// stored as a Map's values are. A file appears whole when it is closed, as one does that is synced and then renamed.
type Files[H any] struct{ byID *Map[string, storedFile[H]] }

type storedFile[H any] struct {
	Header H
	Data   []byte
}

// OpenFiles returns the folder that the table holds. Open each table only once in a life, and use it for nothing else.
func OpenFiles[H any](h *Host, table node.Table) *Files[H] {
	return &Files[H]{OpenMap[string, storedFile[H]](h, table)}
}

// Create begins a file. Once closed, it replaces any other with that id.
func (f *Files[H]) Create(id string, header H) *File[H] {
	return &File[H]{folder: f, id: id, content: storedFile[H]{Header: header}}
}

// List returns the files' headers, from the greatest id down.
func (f *Files[H]) List() (headers []H) {
	f.byID.mutex.Lock()
	defer f.byID.mutex.Unlock()
	for _, file := range slices.Backward(f.byID.items) {
		headers = append(headers, file.Value.Header)
	}
	return headers
}

// Open returns a file's header and a reader of its bytes.
func (f *Files[H]) Open(id string) (H, *bytes.Reader, error) {
	file, found := f.byID.Lookup(id)
	if !found {
		return file.Header, nil, fmt.Errorf("open %q: %w", id, fs.ErrNotExist)
	}
	return file.Header, bytes.NewReader(file.Data), nil
}

// File is a file that one goroutine is writing.
type File[H any] struct {
	folder  *Files[H]
	id      string
	content storedFile[H]
	done    bool
}

// ID returns the id that Create was given.
func (f *File[H]) ID() string { return f.id }

// Write appends to the file.
func (f *File[H]) Write(b []byte) (int, error) {
	if f.done {
		return 0, fs.ErrClosed
	}
	f.content.Data = append(f.content.Data, b...)
	return len(b), nil
}

// Close stores the file, and blocks for one Sync. After a Close or a Cancel it does nothing.
func (f *File[H]) Close() error {
	if f.done {
		return nil
	}
	f.done = true
	return f.folder.byID.Put(f.id, f.content)
}

// Cancel discards a file that is not closed.
func (f *File[H]) Cancel() error {
	f.done = true
	return nil
}
