package main

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/nspcc-dev/dbft"
)

// bare is four instances of the library, driven by hand with no part of Faultline.
type bare struct {
	nodes  [4]*dbft.DBFT[hash]
	sent   []*message
	blocks []hash
}

type stoppedTimer struct{ dbft.Timer }

func (stoppedTimer) Now() time.Time                    { return time.Unix(1, 0) }
func (stoppedTimer) Reset(uint32, byte, time.Duration) {}
func (stoppedTimer) Extend(time.Duration)              {}

// bareBlock is signed with its hash. The library calls none of the methods that it lacks.
type bareBlock struct {
	dbft.Block[hash]
	id hash
}

func (b bareBlock) Hash() hash                  { return b.id }
func (b bareBlock) Sign(dbft.PrivateKey) error  { return nil }
func (b bareBlock) Signature() []byte           { return []byte(b.id) }
func (bareBlock) PrevHash() hash                { return "" }
func (bareBlock) MerkleRoot() hash              { return "" }
func (bareBlock) Transactions() []transaction   { return nil }
func (bareBlock) SetTransactions([]transaction) {}

func (b bareBlock) Verify(_ dbft.PublicKey, vote []byte) error {
	if hash(vote) != b.Hash() {
		return errors.New("it signs another block")
	}
	return nil
}

func startBare(t *testing.T) *bare {
	b := new(bare)
	for i := range b.nodes {
		var err error
		b.nodes[i], err = dbft.New(func(c *dbft.Config[hash]) {
			c.Timer = stoppedTimer{}
			c.CurrentHeight = func() uint32 { return 0 }
			c.CurrentBlockHash = func() hash { return "" }
			c.GetValidators = func(...transaction) keys { return keys{0, 1, 2, 3} }
			c.GetKeyPair = func(keys) (int, dbft.PrivateKey, dbft.PublicKey) { return i, nil, i }
			c.Broadcast = func(p payload) { b.sent = append(b.sent, p.(*message)) }
			c.NewBlockFromContext = func(c *dbft.Context[hash]) dbft.Block[hash] {
				return bareBlock{id: hash(fmt.Sprint(c.PrimaryIndex, c.Timestamp))}
			}
			c.ProcessBlock = func(made dbft.Block[hash]) error {
				b.blocks = append(b.blocks, made.Hash())
				return nil
			}
			usePayloads(c)
		})
		if err != nil {
			t.Fatal(err)
		}
		b.nodes[i].Start(0)
	}
	return b
}

// deliver hands a node all messages of one type that the senders have sent so far.
func (b *bare) deliver(to int, kind dbft.MessageType, senders ...uint16) {
	for _, m := range b.sent {
		if m.Kind == kind && slices.Contains(senders, m.ValidatorIndex()) {
			b.nodes[to].OnReceive(m)
		}
	}
}

func (b *bare) timeOut(nodes ...int) {
	for _, i := range nodes {
		b.nodes[i].OnTimeout(1, b.nodes[i].ViewNumber)
	}
}

// heal delivers every message, the old ones too, and fires the timers whenever none is left.
func (b *bare) heal() {
	next := 0
	for range 50 {
		for ; next < len(b.sent); next++ {
			for i, n := range b.nodes {
				if i != int(b.sent[next].From) {
					n.OnReceive(b.sent[next])
				}
			}
		}
		b.timeOut(0, 1, 2, 3)
	}
}

// This is the bug dbft-view-split. Node 1 is the primary of view 0.
func TestTheLibraryAloneLocksUpBetweenTwoViews(t *testing.T) {
	for _, commitsLate := range []bool{false, true} {
		b := startBare(t)
		b.timeOut(0, 2, 3)
		b.deliver(0, dbft.RecoveryRequestType, 2)
		b.deliver(2, dbft.RecoveryRequestType, 0, 3)
		b.deliver(3, dbft.RecoveryRequestType, 0, 2)
		b.deliver(0, dbft.PrepareRequestType, 1)
		b.deliver(2, dbft.PrepareRequestType, 1)
		b.deliver(1, dbft.PrepareResponseType, 0, 2)
		b.timeOut(0, 2, 3)
		b.deliver(2, dbft.ChangeViewType, 0, 3)
		b.deliver(3, dbft.ChangeViewType, 0, 2)
		if commitsLate {
			// Node 0 has asked for view 1, yet commits in view 0 once one node has committed and another seems lost.
			b.deliver(0, dbft.CommitType, 1)
			b.deliver(0, dbft.PrepareResponseType, 2)
		} else {
			b.deliver(0, dbft.ChangeViewType, 2, 3)
		}
		b.heal()
		if locked := len(b.blocks) == 0; locked != commitsLate {
			t.Errorf("with a late commit %t, %d nodes made a block", commitsLate, len(b.blocks))
		}
	}
}

// The same source reports this lock. Node 3 stops for good, but the others have heard from it and do not count it as lost.
func TestTheLibraryAloneLocksUpWithOneNodeDown(t *testing.T) {
	b := startBare(t)
	b.timeOut(3)
	for _, i := range []int{0, 2} {
		b.deliver(i, dbft.RecoveryRequestType, 3)
		b.deliver(i, dbft.PrepareRequestType, 1)
	}
	b.deliver(1, dbft.PrepareResponseType, 0, 2)
	b.timeOut(0, 2)
	b.nodes[3].Broadcast = func(payload) {}
	b.heal()
	if len(b.blocks) > 0 || !b.nodes[1].CommitSent() {
		t.Errorf("%d nodes made a block", len(b.blocks))
	}
}
