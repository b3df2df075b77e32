package atomicfile_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/faultline/faultline/internal/atomicfile"
)

func TestAFailedWriteKeepsTheOldFileAndNamesItsCause(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	if err := atomicfile.Write(path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	err := atomicfile.Replace(path, func(draft string) error {
		if err := os.WriteFile(draft, []byte("ne"), 0o666); err != nil {
			t.Fatal(err)
		}
		return io.ErrShortWrite
	})
	if !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("the error is %v", err)
	}
	content, _ := os.ReadFile(path)
	entries, _ := os.ReadDir(dir)
	if string(content) != "old" || len(entries) != 1 {
		t.Errorf("the file holds %q, and its folder %v", content, entries)
	}
}
