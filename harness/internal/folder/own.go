package folder

import (
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/faultline/faultline/internal/atomicfile"
)

// ClashError says that Faultline would have to replace or delete something that it did not make.
type ClashError struct{ Path string }

func (e *ClashError) Error() string {
	return e.Path + " was not made by Faultline, which will not replace it; move it, or write somewhere else"
}

// signatures tell, by a file's extension, whether Faultline wrote it. They must go on matching what every release wrote.
var signatures = map[string]*regexp.Regexp{
	".html":  regexp.MustCompile(`(?s)\A\s*<!doctype html>.*<body>\s*<nav>\s*<strong>Faultline</strong>`),
	".xml":   regexp.MustCompile(`(?s)\A<\?xml [^>]*>\s*<testsuites name="faultline" .*<testcase classname="campaign" name="is conclusive"`),
	".md":    regexp.MustCompile(`\A# Faultline campaign\s+\*\*The verdict is `),
	".json":  regexp.MustCompile(`\A\{\n  "checksum": "[0-9a-f]{64}",\n  "(scenario|format)"`),
	".cache": regexp.MustCompile(`\A` + IndexCacheSignature),
	".edn":   regexp.MustCompile(`\A\{:index 0, (?s:.*) :faultline/`),
}

// planSignature matches a shrunk plan, whose file may have any name.
var planSignature = regexp.MustCompile(`\A# On commit \S+ this failed the .+ checker: "`)

// signatureBytes reaches past the style sheets at the top of a page.
const signatureBytes = 256 << 10

// CheckOwn returns a *ClashError if one of the named entries of the folder exists and is not Faultline's own.
func CheckOwn(dir string, names ...string) error {
	for _, name := range names {
		path := filepath.Join(dir, name)
		if !mayReplace(path) {
			return &ClashError{path}
		}
	}
	return nil
}

// WriteOwn is atomicfile.Write for a path at which a user may have a file. It leaves that alone, and returns a *ClashError.
func WriteOwn(path string, content []byte) error {
	if !mayReplace(path) {
		return &ClashError{path}
	}
	return atomicfile.Write(path, content)
}

func mayReplace(path string) bool {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		// Nothing is there, or the write will fail and say why.
		return true
	case filepath.Base(path) == LatestLink:
		return isOwnLink(path)
	case !info.Mode().IsRegular():
		return false
	}
	return info.Size() == 0 || hasSignature(path)
}

func hasSignature(path string) bool {
	file, err := Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, signatureBytes))
	if err != nil {
		return false
	}
	signature, known := signatures[filepath.Ext(path)]
	return known && signature.Match(start) || planSignature.Match(start)
}

// isOwnLink reports whether MarkLatest made the link, whose folder may have been deleted since.
func isOwnLink(path string) bool {
	target, err := os.Readlink(path)
	if err != nil || !datedName.MatchString(target) {
		return false
	}
	return createdName.MatchString(target) || hasSignature(filepath.Join(path, resultFile))
}

var (
	datedName = regexp.MustCompile(`^\d{8}-\d{6}-[\w.-]+$`)
	// createdName matches the names that Create gives, unless it had to cut the label.
	createdName = regexp.MustCompile(`^\d{8}-\d{6}-(.*-(sim|docker|shrunk)-\d+|check-.*|sweep|campaign)(-\d+)?$`)
)
