package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/faultline/faultline/internal/atomicfile"
)

// The entries of an output folder beside its runs.
const (
	IndexFile  = "index.html"
	LatestLink = "latest"
	// IndexCacheFile spares the index from reading every run again.
	IndexCacheFile = ".index.cache"
)

// IndexCacheSignature starts an IndexCacheFile.
const IndexCacheSignature = "Faultline index cache"

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_.-]+`)

// Create makes a new run folder in out. Names sort by time and are never used
// twice, since a container run cannot be made again from its seed.
func Create(out, label string) (string, error) {
	if err := os.MkdirAll(out, 0o777); err != nil {
		return "", err
	}
	const longestLabel = 120
	label = unsafeInName.ReplaceAllString(label, "_")
	base := filepath.Join(out, time.Now().UTC().Format("20060102-150405-")+label[max(0, len(label)-longestLabel):])
	dir := base
	for n := 2; ; n++ {
		err := os.Mkdir(dir, 0o777)
		if !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
		dir = fmt.Sprint(base, "-", n)
	}
}

// Latest is the path of the link that MarkLatest keeps in an output folder.
func Latest(out string) string { return filepath.Join(out, LatestLink) }

// MarkLatest points the link "latest", beside the run folder, at it. A user's own "latest" gives a *ClashError.
func MarkLatest(dir string) error {
	if err := CheckOwn(filepath.Dir(dir), LatestLink); err != nil {
		return err
	}
	return atomicfile.Replace(Latest(filepath.Dir(dir)), func(draft string) error {
		return os.Symlink(filepath.Base(dir), draft)
	})
}
