// Package atomicfile replaces a file whole or not at all, so that a full
// disk damages nothing and no reader sees half a file.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
)

// Write is os.WriteFile, done atomically.
func Write(path string, content []byte) error {
	return Replace(path, func(draft string) error { return os.WriteFile(draft, content, 0o666) })
}

// Replace has create make the file under a name that ends in ".tmp", and then renames it.
func Replace(path string, create func(draft string) error) error {
	draft := path + "." + rand.Text() + ".tmp"
	err := create(draft)
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft) // The first error is the one that matters.
		return fmt.Errorf("cannot write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}
