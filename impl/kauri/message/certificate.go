package message

import (
	"bytes"
	"fmt"
	"math/bits"
	"strings"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/wire"
)

const (
	// maxSignatureBytes keeps a peer from making a replica buffer large junk.
	maxSignatureBytes = 96
	// maxNamedSigners keeps the text of a large cluster's certificate short.
	maxNamedSigners = 10
)

// Aggregate claims to be the sum of one signature by each signer.
type Aggregate struct {
	Signers   plan.Set
	Signature []byte
}

// Equal compares in full.
func (a Aggregate) Equal(other Aggregate) bool {
	return bytes.Equal(a.Signature, other.Signature) && a.Signers.Equal(other.Signers)
}

// append writes the bitmap without trailing zero bytes, so that a set has one encoding.
func (a Aggregate) append(b []byte) []byte {
	size := 0
	for i, word := range a.Signers {
		if word != 0 {
			size = 8*i + (bits.Len64(word)+7)/8
		}
	}
	b = wire.AppendUint(b, uint64(size))
	for i := range size {
		b = append(b, byte(a.Signers[i/8]>>(i%8*8)))
	}
	return wire.AppendBytes(b, a.Signature)
}

func readAggregate(r *wire.Reader) Aggregate {
	var a Aggregate
	if bitmap := r.Fixed(int(r.UintUpTo((plan.MaxNodes + 7) / 8))); len(bitmap) > 0 {
		if bitmap[len(bitmap)-1] == 0 {
			r.Fail()
		}
		a.Signers = make(plan.Set, (len(bitmap)+7)/8)
		for i, octet := range bitmap {
			a.Signers[i/8] |= uint64(octet) << (i % 8 * 8)
		}
	}
	a.Signature = readSignature(r)
	return a
}

func readSignature(r *wire.Reader) []byte { return r.Fixed(int(r.UintUpTo(maxSignatureBytes))) }

func (a Aggregate) String() string {
	if n := a.Signers.Len(); n > maxNamedSigners {
		return fmt.Sprintf("{%d signers}", n)
	}
	var names []string
	for id := range a.Signers.All() {
		names = append(names, id.String())
	}
	return "{" + strings.Join(names, " ") + "}"
}

// QC is a quorum certificate: the sum of a quorum's votes for Block. The zero QC
// is the genesis block's.
type QC struct {
	Block Ref
	Aggregate
}

// Equal compares in full.
func (q QC) Equal(other QC) bool { return q.Block == other.Block && q.Aggregate.Equal(other.Aggregate) }

func (q QC) append(b []byte) []byte { return q.Aggregate.append(q.Block.Append(b)) }

func readQC(r *wire.Reader) QC { return QC{Block: ReadRef(r), Aggregate: readAggregate(r)} }

func (q QC) String() string { return fmt.Sprintf("qc %v", q.Block) }

// TC is a timeout certificate: the sum of a quorum's timeouts for View. The zero
// TC stands for none.
type TC struct {
	View uint64
	Aggregate
}

func (t TC) append(b []byte) []byte { return t.Aggregate.append(wire.AppendUint(b, t.View)) }

func readTC(r *wire.Reader) TC { return TC{View: r.UintUpTo(MaxNumber), Aggregate: readAggregate(r)} }

// suffix ends the text of a message that may carry a TC.
func (t TC) suffix() string {
	if t.View == 0 {
		return ""
	}
	return fmt.Sprintf(" tc v%d", t.View)
}

// Certificates are the newest that a replica holds. One of them proves its view.
type Certificates struct {
	HighQC QC
	TC     TC
}

// Append appends the encoding.
func (c Certificates) Append(b []byte) []byte { return c.TC.append(c.HighQC.append(b)) }

// ReadCertificates reads what Certificates.Append wrote.
func ReadCertificates(r *wire.Reader) Certificates {
	return Certificates{HighQC: readQC(r), TC: readTC(r)}
}

func (c Certificates) String() string { return c.HighQC.String() + c.TC.suffix() }
