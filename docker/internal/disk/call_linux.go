package disk

import (
	"math"
	"os"

	"golang.org/x/sys/unix"

	"github.com/faultline/faultline/docker/internal/disk/unsynced"
)

// call works out what a stopped call is about to do to the watched folder.
type call struct {
	caller
	files *files

	writes  []unsynced.Write
	entries []unsynced.Entry
	syncs   []fileSync
	// syncsAll is set by a call that syncs the whole folder.
	syncsAll bool
	// irreversible is set by a change that cannot be undone. All before it then counts as durable.
	irreversible bool
	// writesThrough is the file of a write that is durable when it returns.
	writesThrough unsynced.File
	// maps is the file that the caller will be able to write through its memory.
	maps unsynced.File
}

type fileSync struct {
	file unsynced.File
	path string
}

func (c *call) isWrite() bool { return len(c.writes)+len(c.entries) > 0 || c.writesThrough != 0 }

func (c *call) isSync() bool { return len(c.syncs) > 0 || c.syncsAll }

// atPosition is the offset of a write that goes where its descriptor points.
const atPosition = -1

// write takes the flags of pwritev2.
func (c *call) write(fdArg int, offset, length, callFlags int64) {
	link := c.descriptor(fdArg)
	f := c.files.regular(link)
	if f == nil || length <= 0 {
		return
	}
	position, flags := c.position(fdArg)
	// O_SYNC includes the bit of O_DSYNC.
	if flags&unix.O_DSYNC != 0 || callFlags&(unix.RWF_DSYNC|unix.RWF_SYNC) != 0 {
		c.writesThrough = f.id
		c.syncFile(link)
		return
	}
	if flags&unix.O_APPEND != 0 || callFlags&unix.RWF_APPEND != 0 {
		offset = f.size()
	} else if offset == atPosition {
		offset = position
	}
	// No call of Linux writes more at once.
	length = min(length, math.MaxInt32)
	c.save(f, unsynced.Write{Offset: offset, Length: length}, offset+length)
}

func (c *call) writeVector(offset, callFlags int64) {
	if c.descriptor(0) != "" {
		c.write(0, offset, c.vectorLength(c.number(1), c.number(2)), callFlags)
	}
}

// copy is a write whose bytes come from another descriptor. Programs ask it for far more than there is.
func (c *call) copy(fromArg, toArg int, offsetAddress, length int64) {
	const largestPipe = 1 << 20
	available := int64(largestPipe)
	source, err := os.Stat(c.descriptor(fromArg))
	if err == nil {
		available = source.Size()
	}
	offset := int64(atPosition)
	if offsetAddress != 0 {
		offset = c.numberAt(offsetAddress)
	}
	c.write(toArg, offset, int64(min(uint64(length), uint64(available))), 0)
}

func (c *call) allocate() {
	mode := c.number(1)
	offset := c.number(2)
	end := offset
	if mode&(unix.FALLOC_FL_COLLAPSE_RANGE|unix.FALLOC_FL_INSERT_RANGE) != 0 {
		end = math.MaxInt64
	} else if mode&(unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_ZERO_RANGE) != 0 {
		end += c.number(3)
	}
	c.replace(c.descriptor(0), offset, end)
}

// replace is a change to a file's size, and to its bytes from offset to end, that cannot be torn.
func (c *call) replace(path string, offset, end int64) {
	f := c.files.regular(path)
	if f != nil {
		c.save(f, unsynced.Write{Offset: offset}, end)
	}
}

func (c *call) save(f *file, w unsynced.Write, end int64) {
	if w.Offset < 0 || end < w.Offset {
		return
	}
	w.File = f.id
	w.OldSize = f.size()
	length := max(0, min(end, w.OldSize)-w.Offset)
	if length > mostUnsynced {
		c.irreversible = true
		return
	}
	var err error
	w.Old, err = f.read(w.Offset, length)
	if err != nil {
		c.irreversible = true
		return
	}
	c.writes = append(c.writes, w)
}

func (c *call) sync() { c.syncFile(c.descriptor(0)) }

func (c *call) syncFile(link string) {
	var stat unix.Stat_t
	path, err := os.Readlink(link)
	if err == nil && c.files.contains(path) && unix.Stat(link, &stat) == nil {
		c.syncs = append(c.syncs, fileSync{unsynced.File(stat.Ino), path})
	}
}

func (c *call) syncAll() { c.syncsAll = true }

// mapShared takes an mmap with MAP_SHARED.
func (c *call) mapShared() {
	if c.number(2)&unix.PROT_WRITE == 0 || c.number(3)&unix.MAP_ANONYMOUS != 0 {
		return
	}
	f := c.files.regular(c.descriptor(4))
	if f != nil {
		c.maps = f.id
	}
}

func (c *call) syncMapping() {
	if c.number(2)&unix.MS_SYNC == 0 {
		return
	}
	for _, path := range c.filesInMemory(c.args[0], c.args[1]) {
		var stat unix.Stat_t
		switch {
		case !c.files.contains(path):
		case unix.Stat(path, &stat) == nil:
			c.syncs = append(c.syncs, fileSync{unsynced.File(stat.Ino), path})
		default:
			// The name under which it was mapped is gone, and it may have another.
			c.syncsAll = true
		}
	}
}

func (c *call) open(path string, flags int64) {
	if flags&unix.O_CREAT != 0 {
		c.create(path, "")
	}
	if flags&unix.O_TRUNC != 0 {
		c.replace(path, 0, math.MaxInt64)
	}
}

// create is a new name. A hard link also has the path of its file.
func (c *call) create(path, linked string) {
	at := c.files.resolve(path)
	if at == "" || inodeAt(at) != 0 {
		return
	}
	e := unsynced.Entry{Path: at}
	if f := c.files.regular(linked); f != nil {
		e.New = f.id
	}
	c.entries = append(c.entries, e)
}

func (c *call) remove(path string) {
	at := c.files.resolve(path)
	if old := c.files.named(at); old != 0 {
		c.entries = append(c.entries, unsynced.Entry{Path: at, Old: old})
	}
}

func (c *call) rename(fromPath, toPath string, flags int64) {
	from := c.files.resolve(fromPath)
	to := c.files.resolve(toPath)
	moved := c.files.named(from)
	// The folder is a volume, so no rename leads into it or out of it.
	if moved == 0 || to == "" {
		return
	}
	if flags&^unix.RENAME_NOREPLACE != 0 {
		c.irreversible = true
		return
	}
	c.entries = append(c.entries, unsynced.Entry{Path: to, Old: c.files.named(to), From: from, New: moved})
}
