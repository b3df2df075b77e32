package kauri

import (
	"iter"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/command"
)

// payload picks the waiting commands that parent's branch lacks, so those of an
// abandoned branch return by themselves. It also reports whether the branch holds
// commands that need more blocks to commit.
func (r *replica) payload(parent *block) (payload command.Batch, unfinished bool) {
	proposed := make([]uint64, len(r.env.Plan.Clients))
	for b := parent; b != nil && b.Height > r.chain.committed().Height; b = b.parent {
		for c := range commandsOf(b.Payload) {
			unfinished = true
			proposed[c.Client-plan.FirstClient] = max(proposed[c.Client-plan.FirstClient], c.Seq)
		}
	}
	payload = r.store.Pending(func(id command.ID) bool { return id.Seq <= proposed[id.Client-plan.FirstClient] })
	if len(payload) > r.config.BlockBytes {
		payload = fairShare(payload, r.config.BlockBytes, parent.Height)
	}
	return payload, unfinished
}

// commandsOf reads a batch that the store has made or found valid.
func commandsOf(batch command.Batch) iter.Seq[command.Command] {
	return func(yield func(command.Command) bool) {
		for c, err := range batch.All() {
			if err != nil {
				panic("a batch that was checked is malformed")
			}
			if !yield(c) {
				return
			}
		}
	}
}

// fairShare cuts a batch down to a limit. Each turn starts further along, so that
// no client waits for ever behind those with lower numbers.
func fairShare(batch command.Batch, limit int, turn uint64) command.Batch {
	commands := slices.Collect(commandsOf(batch))
	perBlock := uint64(max(1, len(commands)*limit/len(batch)))
	share := make(command.Batch, 0, limit)
	for at := turn * perBlock; ; at++ {
		next := commands[at%uint64(len(commands))].Raw
		if len(share)+len(next) > limit {
			return share
		}
		share = append(share, next...)
	}
}
