package statement

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
)

const timeSize = 8

// Value is what a slot decides: a timestamp, big-endian, and then a batch of
// commands. Values compare as strings, so the later one is the greater.
type Value string

// NewValue joins a timestamp in milliseconds and a batch.
func NewValue(millis uint64, batch command.Batch) Value {
	var stamp [timeSize]byte
	binary.BigEndian.PutUint64(stamp[:], millis)
	return Value(string(stamp[:]) + string(batch))
}

// Millis returns the timestamp, or 0 for a value too short to have one.
func (v Value) Millis() uint64 {
	if len(v) < timeSize {
		return 0
	}
	return binary.BigEndian.Uint64([]byte(v[:timeSize]))
}

// Batch returns a copy of the commands.
func (v Value) Batch() command.Batch { return command.Batch(v[min(len(v), timeSize):]) }

// Hash is the ID of the log entry that the value becomes.
func (v Value) Hash() record.Hash { return sha256.Sum256([]byte(v)) }

// String gives the timestamp, as in "t150", and a hash too if there are commands.
func (v Value) String() string {
	if len(v) == timeSize {
		return fmt.Sprintf("t%d", v.Millis())
	}
	return fmt.Sprintf("t%d#%.4s", v.Millis(), v.Hash())
}

// Counter numbers the ballots of a slot from 1.
type Counter uint32

// Infinity is the greatest counter.
const Infinity Counter = math.MaxUint32

func (n Counter) String() string {
	if n == Infinity {
		return "inf"
	}
	return strconv.FormatUint(uint64(n), 10)
}

// Ballot is a counter and a value. The zero Ballot is the null ballot.
type Ballot struct {
	N     Counter
	Value Value
}

// IsNull reports whether the ballot is unset.
func (b Ballot) IsNull() bool { return b.N == 0 }

// Compare orders ballots by counter and then by value.
func (b Ballot) Compare(other Ballot) int {
	if b.N != other.N {
		return cmp.Compare(b.N, other.N)
	}
	return strings.Compare(string(b.Value), string(other.Value))
}

func (b Ballot) String() string {
	if b.IsNull() {
		return "-"
	}
	return fmt.Sprintf("(%v,%v)", b.N, b.Value)
}
