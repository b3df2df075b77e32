package disk

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/internal/plural"
)

// Corrupt damages one file of the folder, and says how. Every watched process must be dead.
func (w *Watcher) Corrupt(fault plan.FaultID, c runtime.Corruption) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// A later power loss must not repair the damage.
	w.forget()
	random := rand.New(rand.NewPCG(c.Seed, 0))
	names, err := matchingFiles(w.files.root, c.File)
	if err != nil {
		return "", err
	}
	for _, i := range random.Perm(len(names)) {
		at := filepath.Join(w.files.root, names[i])
		end, err := dataEnd(at)
		switch {
		case err != nil:
			return "", err
		case end == 0:
			continue
		case c.CutBytes > 0:
			cut := min(end, int64(c.CutBytes))
			w.count(fault, control.BytesCut, uint64(cut))
			return fmt.Sprintf("corruption: cut %s off %s, at offset %d", plural.Of(int(cut), "byte"), names[i], end-cut), os.Truncate(at, end-cut)
		}
		bits := map[int64]bool{}
		for int64(len(bits)) < min(int64(c.FlipBits), 8*end) {
			bits[random.Int64N(8*end)] = true
		}
		w.count(fault, control.BitsFlipped, uint64(len(bits)))
		return fmt.Sprintf("corruption: flipped %s in %s", plural.Of(len(bits), "bit"), names[i]), flip(at, bits)
	}
	return fmt.Sprintf("corruption: no file that holds data matches %q in %s", c.File, w.files.root), nil
}

// matchingFiles matches a pattern with a slash against the path within the folder, and any other against the name.
func matchingFiles(root, pattern string) (names []string, err error) {
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		compared := entry.Name()
		if strings.Contains(pattern, "/") {
			compared = name
		}
		matches, err := path.Match(pattern, compared)
		if matches {
			names = append(names, name)
		}
		return err
	})
	return names, err
}

// dataEnd returns the size of a file without its trailing zeros. Those are most often space set aside, where damage would mean nothing.
func dataEnd(name string) (int64, error) {
	f, err := os.Open(name)
	if err != nil {
		return 0, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	buffer := make([]byte, 1<<20)
	for end := info.Size(); end > 0; {
		start := max(0, end-int64(len(buffer)))
		piece := buffer[:end-start]
		if _, err := f.ReadAt(piece, start); err != nil {
			return 0, err
		}
		if data := bytes.TrimRight(piece, "\x00"); len(data) > 0 {
			return start + int64(len(data)), nil
		}
		end = start
	}
	return 0, nil
}

func flip(name string, bits map[int64]bool) (err error) {
	f, err := os.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	b := make([]byte, 1)
	for bit := range bits {
		if _, err := f.ReadAt(b, bit/8); err != nil {
			return err
		}
		b[0] ^= 1 << (bit % 8)
		if _, err := f.WriteAt(b, bit/8); err != nil {
			return err
		}
	}
	return nil
}
