package folder

import (
	"fmt"
	"os"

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
