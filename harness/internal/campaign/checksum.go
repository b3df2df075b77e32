package campaign

import (
	"hash/crc32"
	"io"
	"math"
	"path/filepath"

	"github.com/faultline/faultline/harness/internal/folder"
)

// coveredLog is as much of the log as the summary counts.
func (s saved) coveredLog(dir string) logPart {
	part := logPart{path: filepath.Join(dir, logFile), size: math.MaxInt64}
	if s.Progress != nil {
		part.size = s.Progress.LogSize
	}
	return part
}

// sumLog returns the checksum and the size of what can be read of the log, up to where the summary ends.
func (s saved) sumLog(dir string) (sum uint32, size int64) {
	covered := s.coveredLog(dir)
	log, err := folder.Open(covered.path)
	if err != nil {
		return 0, 0
	}
	defer log.Close()
	hash := crc32.NewIEEE()
	size, _ = io.CopyN(hash, log, covered.size) // The size shows a failure.
	return hash.Sum32(), size
}

// checkLog is the only way to tell that a summary is another folder's.
func (s saved) checkLog(dir string) {
	path := filepath.Join(dir, logFile)
	sum, size := s.sumLog(dir)
	switch {
	case s.Progress != nil && s.Progress.LogDropped:
	case s.Progress != nil && size < s.Progress.LogSize:
		s.addDamage(path + " was cut short, or " + summaryFile + " beside it is another folder's.")
	case sum != s.LogSum:
		s.addDamage(path + " does not match " + summaryFile + ", so one of them is damaged or another folder's.")
	}
}
