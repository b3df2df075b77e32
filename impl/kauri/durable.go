package kauri

import (
	"fmt"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/store"
	"github.com/faultline/faultline/internal/wire"
)

const (
	stateTable node.Table = iota + 16
	journalTable
)

// durable is what a replica must not forget. It goes to disk as one value, so a
// crash never leaves half of it. A leader's last proposal is its last vote.
type durable struct {
	view           uint64
	timedOut       bool
	lastVote, lock message.Ref
	highQC         message.QC
	highTC         message.TC
	// unsaved says that the disk's copy is older.
	unsaved bool
}

// persist writes the durable state. Whatever is sent afterwards waits for its sync.
func (r *replica) persist() {
	var timedOut uint64
	if r.timedOut {
		timedOut = 1
	}
	certificates := message.Certificates{HighQC: r.highQC, TC: r.highTC}
	b := make([]byte, 0, 84+certificates.Size())
	b = wire.AppendUint(wire.AppendUint(b, r.view), timedOut)
	b = certificates.Append(r.lock.Append(r.lastVote.Append(b)))
	b = wire.AppendUint(wire.AppendUint(b, r.journal.first), r.journal.end())
	r.out.Write(stateTable.Key(0), b)
	r.unsaved = false
}

func (r *replica) load(saved []byte) {
	in := wire.NewReader(saved)
	r.view = in.Uint()
	r.timedOut = in.Uint() == 1
	r.lastVote.Read(&in)
	r.lock.Read(&in)
	var certificates message.Certificates
	certificates.Read(&in)
	r.highQC = certificates.HighQC
	r.highTC = certificates.TC
	first := in.Uint()
	end := in.Uint()
	if err := in.Finish(); err != nil {
		panic(fmt.Sprintf("the state on disk is corrupt: %v", err))
	}
	r.verifier.remember(r.highQC)
	r.journal.first = first
	for slot := first; slot < end; slot++ {
		raw := r.env.Disk.Read(journalTable.Key(slot))
		if raw == nil {
			// It was released after the state was written, as were all before it.
			r.journal.first++
			continue
		}
		stored := storedBlock(raw)
		r.journal.heights = append(r.journal.heights, stored.Height)
		b := r.chain.place(stored)
		if b != nil {
			b.pinned = true
			b.journalled = true
			r.chain.add(b)
		}
	}
}

// start recovers from the disk, and says again what the crash may have kept from leaving.
func (r *replica) start() {
	r.store = store.Open(r.env, storedPayload)
	r.chain = openChain(r.store)
	r.view = 1
	r.pacemaker.timeout = r.config.ViewTimeout
	r.fetcher = fetcher{source: r.env.Self, asked: map[plan.ID]uint64{}}
	saved := r.env.Disk.Read(stateTable.Key(0))
	if saved != nil {
		r.load(saved)
	}
	r.setUpView()
	last := r.chain.held(r.lastVote)
	switch {
	case r.timedOut:
		r.timeOut()
	case r.view > 1 && r.lastVote.View < r.view:
		r.sendNewView()
	case last != nil && !r.overtaken(last.Ref):
		r.out.Point(PointRestartWithVote, last.Height)
		// The children answer the block with the votes that the crash lost.
		r.sendProposal(last)
		r.sendVote(r.signer.Vote(last.Ref))
	}
}
