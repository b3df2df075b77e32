package scpcheck

import (
	"fmt"
	"strings"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/scp/statement"
)

// knowledge is what one node has heard on one slot. It forgets nothing: a
// statement counts even after a newer one or a restart, so that whatever an
// honest node could know is in it. The node itself is taken to back every claim.
type knowledge struct {
	node plan.ID
	slot *slot
	own  *quorumSet

	backing        []*signed
	nodes, staying plan.Set
}

func (h *knowledge) gather(backs claim) {
	h.backing = h.backing[:0]
	clear(h.nodes)
	for _, shared := range h.slot.bodies {
		if !backs(shared) {
			continue
		}
		for _, s := range shared.statements {
			if s.heardBy.Has(h.node) {
				h.backing = append(h.backing, s)
				h.nodes.Add(s.sender)
			}
		}
	}
}

// blocked reports whether the peers who back the claim block the node.
func (h *knowledge) blocked(backs claim) bool {
	h.gather(backs)
	return !h.own.metWithout(h.nodes)
}

// quorum reports whether the node forms a quorum with peers who back the claim.
func (h *knowledge) quorum(backs claim) bool {
	h.gather(backs)
	h.nodes.Add(h.node)
	for size := 0; size != h.nodes.Len(); h.nodes, h.staying = h.staying, h.nodes {
		size = h.nodes.Len()
		clear(h.staying)
		h.staying.Add(h.node)
		var met *quorumSet
		for _, s := range h.backing {
			if s.Kind == statement.Externalize || s.trusts == met || s.trusts.metBy(h.nodes) {
				h.staying.Add(s.sender)
				if s.Kind != statement.Externalize {
					met = s.trusts
				}
			}
		}
	}
	return h.own.metBy(h.nodes)
}

// mayAccept is federated acceptance.
func (h *knowledge) mayAccept(votes, accepts claim) bool {
	return h.quorum(func(s *sharedBody) bool { return votes(s) || accepts(s) }) || h.blocked(accepts)
}

func (h *knowledge) describe(p *plan.Plan) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s trusts %v. On slot %d it had received:\n", p.Name(h.node), h.own.describe(p), h.slot.index)
	for _, shared := range h.slot.bodies {
		h.gather(func(s *sharedBody) bool { return s == shared })
		if len(h.backing) > 0 {
			fmt.Fprintf(&text, "  from %s: %v\n", strings.Join(p.Names(h.nodes), ", "), shared.Body)
		}
	}
	return text.String()
}
