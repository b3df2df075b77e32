package folder

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"path/filepath"
	"slices"
)

func manifestLine(name string, sum [sha256.Size]byte) []byte {
	return fmt.Appendf(nil, "%x  %s\n", sum, name)
}

// verify compares the record's files with the manifest. Its errors never wrap
// fs.ErrNotExist, by which callers know a folder that is no run's.
func verify(dir string) error {
	manifest, err := ReadFile(filepath.Join(dir, manifestFile))
	if err != nil {
		return fmt.Errorf("it is incomplete: %v", err)
	}
	for _, name := range recordFiles {
		sum, err := sumFile(filepath.Join(dir, name))
		if err != nil {
			return fmt.Errorf("it is incomplete: %v", err)
		}
		if !bytes.Contains(manifest, manifestLine(name, sum)) {
			return fmt.Errorf("%s does not match %s, so one of them is damaged or was edited; to run an edited plan, name the file %s itself",
				name, manifestFile, PlanFile)
		}
	}
	return nil
}

func sumFile(path string) (sum [sha256.Size]byte, err error) {
	file, err := Open(path)
	if err != nil {
		return sum, err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return [sha256.Size]byte(hash.Sum(nil)), err
}

const checksumKey = "{\n  \"checksum\""

// AddChecksum gives an indented JSON object a first field that holds the checksum of
// the rest and of what it belongs with. A file that gets rewritten cannot be in
// a manifest, since a kill could come between the two writes.
func AddChecksum(object, belongsWith []byte) []byte {
	return fmt.Appendf(nil, "%s: \"%x\",%s", checksumKey, sha256.Sum256(slices.Concat(object, belongsWith)), object[1:])
}

// ChecksumMatches reports whether the text is what AddChecksum returned.
func ChecksumMatches(text, belongsWith []byte) bool {
	_, rest, _ := bytes.Cut(text, []byte(","))
	return bytes.Equal(text, AddChecksum(append([]byte("{"), rest...), belongsWith))
}
