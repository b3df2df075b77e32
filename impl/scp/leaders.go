package scp

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// The uses of the lottery.
const (
	neighbourDraw = iota + 1
	priorityDraw
	valueDraw
)

// mostDraws bounds the rounds skipped in one step. A deeply nested or lowly node
// can have a weight so small that waiting for its turn would hang the node.
const mostDraws = 1000

// leaderDraw is the chance that all nodes share in one round of one slot.
type leaderDraw struct {
	slot     uint64
	previous record.Hash
	round    uint32
}

func (l *leaderDraw) draw(use uint32, item []byte) uint64 {
	b := binary.BigEndian.AppendUint64(make([]byte, 0, 96), l.slot)
	b = append(b, l.previous[:]...)
	b = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(b, use), l.round)
	sum := sha256.Sum256(append(b, item...))
	return binary.BigEndian.Uint64(sum[:])
}

func (l *leaderDraw) drawNode(use uint32, id plan.ID) uint64 {
	return l.draw(use, []byte{byte(id >> 8), byte(id)})
}

func (l *leaderDraw) rank(x value) uint64 {
	hash := x.Hash()
	return l.draw(valueDraw, hash[:])
}

// winners returns the neighbours of the highest priority, if any has one.
func (l *leaderDraw) winners(eligible []eligibleNode) plan.Set {
	var winners plan.Set
	best := uint64(1)
	for _, c := range eligible {
		priority := l.drawNode(priorityDraw, c.id)
		if priority < best || c.weight < fullWeight && l.drawNode(neighbourDraw, c.id) > c.weight {
			continue
		}
		if priority > best {
			clear(winners)
		}
		best = priority
		winners.Add(c.id)
	}
	return winners
}

// nextRound moves on to the first round that adds a leader, and returns the larger set.
func (l *leaderDraw) nextRound(leaders plan.Set, eligible []eligibleNode) plan.Set {
	for range mostDraws {
		l.round++
		if leaders.Len() == len(eligible) {
			break
		}
		winners := l.winners(eligible)
		if !winners.Within(leaders) {
			return leaders.Union(winners)
		}
	}
	return leaders
}
