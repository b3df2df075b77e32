package kauri

import (
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
)

const maxFetchBytes = 1 << 20

// largestMessage is more than the longest answer to a fetch. A block keeps the
// whole message that it came in alive, so a peer must not be free to pad that.
func (c *Config) largestMessage() int {
	const framing = 1 << 10
	return maxFetchBytes + c.BlockBytes + framing
}

// FetchRetry is how long a replica waits for blocks before it asks the next peer.
func (c *Config) FetchRetry() time.Duration { return 3 * c.ChildWait }

// FetchRange is how many blocks an answer to a fetch is taken to hold. Under a lowered FetchBytes that may be one.
func (c *Config) FetchRange() int {
	if c.FetchBytes < maxFetchBytes {
		return 1
	}
	return c.FetchBlocks
}

// fetcher asks for missing blocks, one range at a time. Ranges come lowest first
// and commit as they come, so a long gap takes no more memory than a short one.
type fetcher struct {
	active bool
	// peer was asked last.
	peer plan.ID
	// asked holds, for each peer that has yet to answer, the lowest height that it was asked for.
	asked map[plan.ID]uint64
	// source sent the highest QC.
	source plan.ID
}

// missing returns the block to fetch and who spoke of it. The highest QC's block
// comes first, since a parked proposal's parent may not exist.
func (r *replica) missing() (want message.Fetch, source plan.ID, found bool) {
	high := r.highQC.Block
	if !r.highQCApplied && high.Height > r.chain.committed().Height {
		return message.Fetch{Height: high.Height, Hash: high.Hash}, r.fetcher.source, true
	}
	if len(r.parked) > 0 {
		orphan := r.parked[0]
		return message.Fetch{Height: orphan.Height - 1, Hash: orphan.Parent}, orphan.from, true
	}
	return message.Fetch{}, 0, false
}

func (r *replica) fetchMissing() {
	want, source, found := r.missing()
	switch {
	case found && !r.fetcher.active:
		r.out.Point(PointFetch, want.Height)
		clear(r.fetcher.asked)
		r.ask(source, 0)
	case !found && r.fetcher.active:
		r.fetcher.active = false
		r.out.CancelTimer(fetchTimer)
	}
}

// retryFetch starts again from the log, since the last range may have led astray.
func (r *replica) retryFetch() { r.ask(r.nextSource(r.fetcher.peer), 0) }

func (r *replica) ask(peer plan.ID, from uint64) {
	want, _, found := r.missing()
	if !found {
		return
	}
	if peer == r.env.Self {
		peer = r.nextSource(peer)
	}
	want.From = min(max(from, r.chain.committed().Height+1), want.Height)
	r.fetcher.active = true
	r.fetcher.peer = peer
	r.fetcher.asked[peer] = want.From
	r.out.Send(peer, want.Encode())
	r.out.SetTimer(fetchTimer, r.config.FetchRetry())
}

// nextSource goes round the highest QC's signers, who wrote its block to disk
// before they voted. The genesis QC has none, and then any member will do.
func (r *replica) nextSource(after plan.ID) plan.ID {
	signers := r.highQC.Signers
	for step := 1; step <= r.config.Members; step++ {
		id := plan.ID((int(after) + step) % r.config.Members)
		if id != r.env.Self && (len(signers) == 0 || signers.Has(id)) {
			return id
		}
	}
	return after
}

// serve answers a fetch. If the replica lacks the block, its log may still help.
func (r *replica) serve(f message.Fetch, to plan.ID) {
	tip := r.chain.find(f.Height, f.Hash)
	if tip == nil {
		tip = r.chain.committed()
	}
	top := r.chain.committed().Height
	branch := r.chain.branch(tip)
	var blocks message.Blocks
	size := 0
	for height := max(f.From, 1); height <= tip.Height && len(blocks) < r.config.FetchBlocks && size < r.config.FetchBytes; height++ {
		var b *block
		if height <= top {
			b = r.chain.logged(height)
		} else {
			b = branch[height-top-1]
		}
		blocks = append(blocks, b.Block)
		size += len(b.Raw)
	}
	if len(blocks) > 0 {
		r.out.Send(to, blocks.Encode())
	}
}

// onBlocks takes a range from any peer, and goes on from each answer, however late:
// on a slow network every answer comes after the next peer was asked.
func (r *replica) onBlocks(blocks message.Blocks, from plan.ID) {
	if !r.fetcher.active || len(blocks) == 0 {
		return
	}
	for _, b := range blocks {
		if !r.adoptFetched(b, from) || r.halted {
			return
		}
	}
	r.adoptParked()
	r.applyHighQC()
	last := blocks[len(blocks)-1].Height
	first, asked := r.fetcher.asked[from]
	if r.halted || !asked || last < first {
		return
	}
	delete(r.fetcher.asked, from)
	if !r.worthAskingAgain(blocks, first) {
		from = r.nextSource(from)
	}
	r.ask(from, last+1)
}

// worthAskingAgain reports whether a range is long and ends below the missing block. A faulty
// peer could otherwise hold the replica back, with a trickle or with a branch of its own.
func (r *replica) worthAskingAgain(blocks message.Blocks, first uint64) bool {
	want, _, _ := r.missing()
	last := blocks[len(blocks)-1].Height
	size := 0
	for _, b := range blocks {
		if b.Height >= first {
			size += len(b.Raw)
		}
	}
	return last < want.Height && (last-first >= uint64(r.config.FetchBlocks/2) || size >= r.config.FetchBytes)
}

// adoptFetched holds a fetched block to the same form as a proposed one, but never votes for it.
func (r *replica) adoptFetched(fetched *message.Block, from plan.ID) bool {
	if r.chain.held(fetched.Ref) != nil {
		return true
	}
	if r.chain.place(fetched) == nil || !r.verifier.signedByLeader(fetched) || !r.validContent(fetched) {
		return false
	}
	b, _ := r.link(fetched)
	if b == nil {
		return false
	}
	r.raiseHighQC(b.Justify, from)
	r.applyQC(b.Justify)
	return true
}
