package scp

import (
	"errors"
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/node"
)

// network is what every node knows of the plan. It is shared and never changes.
type network struct {
	plan       *plan.Plan
	settings   []settings
	floodVotes int
	neighbours []plan.Set
	// sets holds the quorum set with which each member starts. They tell a node
	// whom to talk and listen to; a vote is only ever judged by the set it carries.
	sets []*quorumSet
	// known finds those sets by their encoding.
	known map[string]*quorumSet
	// subscribers holds, for each member, the neighbours that start out trusting it.
	subscribers []plan.Set
}

// Prepare checks a plan's settings and quorum sets, and returns the maker of its honest nodes.
func Prepare(p *plan.Plan) (node.Maker, error) {
	net, err := newNetwork(p)
	if err != nil {
		return nil, err
	}
	return func(env node.Env) node.Node { return &replica{env: env, net: net, settings: &net.settings[env.Self]} }, nil
}

func newNetwork(p *plan.Plan) (*network, error) {
	settings, err := memberSettings(p)
	if err != nil {
		return nil, err
	}
	net := &network{plan: p, settings: settings, floodVotes: floodVotes(settings), neighbours: p.Neighbours(), known: map[string]*quorumSet{}}
	bySpelling := map[*plan.QuorumSet]*quorumSet{}
	for id := range plan.ID(p.Members()) {
		if err := net.addMember(id, bySpelling); err != nil {
			return nil, fmt.Errorf("node %s: %w", p.Name(id), err)
		}
	}
	net.subscribers = make([]plan.Set, net.members())
	for id := range plan.ID(net.members()) {
		if err := net.checkOwnSet(id, net.sets[id]); err != nil {
			return nil, fmt.Errorf("node %s: %w", p.Name(id), err)
		}
		if net.settings[id].tellEveryone {
			net.subscribers[id] = net.neighbours[id].Clone()
		}
		for trusted := range reachable(net.sets[id], net.sets).Intersect(net.neighbours[id]).All() {
			net.subscribers[trusted].Add(id)
		}
	}
	return net, nil
}

func (net *network) members() int { return len(net.neighbours) }

func (net *network) addMember(id plan.ID, bySpelling map[*plan.QuorumSet]*quorumSet) error {
	member := &net.plan.Nodes[id]
	if bySpelling[member.Quorum] == nil {
		set, err := configuredQuorumSet(net.plan, net.plan.QuorumOf(id))
		if err != nil {
			return err
		}
		if net.known[string(set.encoded)] == nil {
			net.known[string(set.encoded)] = set
		}
		bySpelling[member.Quorum] = net.known[string(set.encoded)]
	}
	net.sets = append(net.sets, bySpelling[member.Quorum])
	return nil
}

// checkOwnSet applies the tests that a set must pass only to be one's own.
func (net *network) checkOwnSet(self plan.ID, set *quorumSet) error {
	if !net.settings[self].unsafeQuorum && !needsMajorities(set.Set) {
		return fmt.Errorf("a level of its quorum set needs no majority; raise the threshold or set %s = true", unsafeQuorumKey)
	}
	if !slices.ContainsFunc(net.leaderWeights(self, set), func(c eligibleNode) bool { return c.weight > 0 }) {
		return errors.New("nobody could lead a nomination: it and all its quorum set have low quality")
	}
	return nil
}

// decodeSet returns the set with that encoding, if it is sane.
func (net *network) decodeSet(encoded []byte) (*quorumSet, error) {
	set := net.known[string(encoded)]
	if set != nil {
		return set, nil
	}
	return decodeQuorumSet(encoded, net.members())
}
