package kauri

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/node"
)

// The setting that says what a round is to a round partition. Replicas do not read it.
const (
	roundKey     = "round"
	roundByBlock = "block"
	RoundByView  = "view"
)

// Rounds numbers proposals and votes by view plus height, which changes with each
// block and with each view, or by view alone. The other messages belong to no round.
func Rounds(p *plan.Plan) node.Rounds {
	byView := p.Settings[roundKey] == RoundByView
	return func(data []byte) (uint64, bool) {
		rank, ok := message.RankOf(data)
		if byView {
			return rank.View, ok
		}
		return rank.View + rank.Height, ok
	}
}
