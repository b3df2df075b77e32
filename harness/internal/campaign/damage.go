package campaign

import (
	"hash/crc32"
	"io"
	"math"
	"path/filepath"

	"github.com/faultline/faultline/harness/internal/folder"
)

// sumLog returns the checksum and the size of what can be read of the log, up to where the summary ends.
func (s saved) sumLog(dir string) (sum uint32, size int64) {
	log, err := folder.Open(filepath.Join(dir, logFile))
	if err != nil {
		return 0, 0
	}
	defer log.Close()
	covered, hash := int64(math.MaxInt64), crc32.NewIEEE()
	if s.Progress != nil {
		covered = s.Progress.LogSize
	}
	size, _ = io.CopyN(hash, log, covered) // The size shows a failure.
	return hash.Sum32(), size
}

// checkLog is the only way to tell that a summary is another folder's. One without a seal has no LogSum.
func (s saved) checkLog(dir string, sealed bool) {
	path := filepath.Join(dir, logFile)
	switch sum, size := s.sumLog(dir); {
	case s.Progress != nil && s.Progress.LogDropped:
	case s.Progress != nil && size < s.Progress.LogSize:
		s.damage(path + " was cut short, or " + summaryFile + " beside it is another folder's.")
	case sealed && sum != s.LogSum:
		s.damage(path + " does not match " + summaryFile + ", so one of them is damaged or another folder's.")
	}
}

func (s *Summary) damage(sentence string) { s.Damage = appendOnce(s.Damage, sentence) }
