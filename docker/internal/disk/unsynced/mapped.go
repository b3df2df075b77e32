package unsynced

import "bytes"

// Image is all that a file holds at one moment.
type Image struct {
	Size int64
	// Data is the start of the file. The rest is zeros.
	Data []byte
}

// AddDifference notes the changes that led from one image of a file to another. It serves for a
// file that is written through memory, whose changes can only be found afterwards. Their order is
// unknown, so it takes one that a kernel may choose: a growth, then the sectors in turn, then a truncation.
func (l *Log) AddDifference(file File, was, is Image) {
	if is.Size > was.Size {
		l.AddWrite(Write{File: file, Offset: was.Size, OldSize: was.Size})
	}
	end := min(is.Size, int64(max(len(was.Data), len(is.Data))))
	for offset := int64(0); offset < end; offset += SectorSize {
		length := min(SectorSize, is.Size-offset)
		old := was.part(offset, length)
		if !bytes.Equal(old, is.part(offset, length)) {
			l.AddWrite(Write{File: file, Offset: offset, Length: length, Old: old, OldSize: max(was.Size, is.Size)})
		}
	}
	if is.Size < was.Size {
		cut := was.Data[min(is.Size, int64(len(was.Data))):]
		l.AddWrite(Write{File: file, Offset: is.Size, Old: cut, OldSize: was.Size})
	}
}

// part has zeros for what lies beyond the data.
func (i Image) part(offset, length int64) []byte {
	held := i.Data[min(offset, int64(len(i.Data))):]
	if int64(len(held)) >= length {
		return held[:length]
	}
	padded := make([]byte, length)
	copy(padded, held)
	return padded
}
