package statement

import (
	"math"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/wire"
)

// These bound the decoder's recursion and memory. They lie beyond what is sane,
// which is for the receiver to judge.
const (
	deepestEncoding = 2 * plan.MaxQuorumDepth
	longestEncoding = 32 << 10
)

// QuorumSet is the quorum set that a statement claims for its sender. Each
// statement carries it whole: at a byte or two a node it is about as short as
// its hash would be, and no statement has to wait for its set.
type QuorumSet struct {
	Threshold int
	Nodes     []plan.ID
	Inner     []QuorumSet
}

// Append appends the encoding.
func (q QuorumSet) Append(b []byte) []byte {
	b = appendIDs(wire.AppendUint(b, uint64(q.Threshold)), q.Nodes)
	b = wire.AppendUint(b, uint64(len(q.Inner)))
	for _, inner := range q.Inner {
		b = inner.Append(b)
	}
	return b
}

// DecodeQuorumSet reads what Append wrote.
func DecodeQuorumSet(b []byte) (QuorumSet, error) {
	if len(b) > longestEncoding {
		return QuorumSet{}, wire.ErrMalformed
	}
	r := wire.NewReader(b)
	q := readQuorumSet(&r, 0)
	return q, r.Finish()
}

func readQuorumSet(r *wire.Reader, depth int) QuorumSet {
	if depth > deepestEncoding {
		r.Fail()
	}
	q := QuorumSet{Threshold: int(r.UintUpTo(math.MaxInt32)), Nodes: readIDs(r)}
	for n := r.UintUpTo(plan.MaxNodes); n > 0 && !r.Failed(); n-- {
		q.Inner = append(q.Inner, readQuorumSet(r, depth+1))
	}
	return q
}

// Named gives the set with the plan's names, which is how it prints.
func (q QuorumSet) Named(p *plan.Plan) plan.QuorumSet {
	named := plan.QuorumSet{Threshold: q.Threshold}
	for _, id := range q.Nodes {
		named.Nodes = append(named.Nodes, p.Name(id))
	}
	for _, inner := range q.Inner {
		named.Inner = append(named.Inner, inner.Named(p))
	}
	return named
}

// NumberQuorumSet undoes Named, for a set of the plan's nodes.
func NumberQuorumSet(p *plan.Plan, named plan.QuorumSet) QuorumSet {
	q := QuorumSet{Threshold: named.Threshold}
	for _, name := range named.Nodes {
		id, _ := p.Find(name)
		q.Nodes = append(q.Nodes, id)
	}
	for _, inner := range named.Inner {
		q.Inner = append(q.Inner, NumberQuorumSet(p, inner))
	}
	return q
}

func appendIDs(b []byte, ids []plan.ID) []byte {
	b = wire.AppendUint(b, uint64(len(ids)))
	for _, id := range ids {
		b = wire.AppendUint(b, uint64(id))
	}
	return b
}

func readID(r *wire.Reader) plan.ID { return plan.ID(r.UintUpTo(plan.MaxNodes - 1)) }

func readIDs(r *wire.Reader) []plan.ID {
	ids := makeList[plan.ID](r, plan.MaxNodes)
	for i := range ids {
		ids[i] = readID(r)
	}
	return ids
}

// readLength reads the length of a list, and fails if that is above the longest.
func readLength(r *wire.Reader, longest int) int {
	n := r.Count()
	if n > longest {
		r.Fail()
		return 0
	}
	return n
}

// makeList reads the length of a list and makes room for it. The empty list is nil.
func makeList[T any](r *wire.Reader, longest int) []T {
	n := readLength(r, longest)
	if n == 0 {
		return nil
	}
	return make([]T, n)
}
