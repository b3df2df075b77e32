package folder

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/faultline/faultline/internal/textfile"
)

// maxTextBytes bounds each file of a folder but its trace and its log.
const maxTextBytes = 256 << 20

// Open opens a file of a folder. It refuses a pipe or a device, which could block or never end.
func Open(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file", path)
	}
	return os.Open(path)
}

// ReadFile returns the text of a file of a folder.
func ReadFile(path string) ([]byte, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := textfile.Read(file, maxTextBytes)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return text, nil
}

// WriteFile replaces a file whole or not at all, so that a full disk damages nothing.
func WriteFile(path string, content []byte) error {
	return replace(path, func(draft string) error { return os.WriteFile(draft, content, 0o666) })
}

// draftSuffix matches what replace adds to the name of its temporary file.
var draftSuffix = regexp.MustCompile(`\.[A-Z2-7]{26}\.tmp$`)

func replace(path string, create func(draft string) error) error {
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
