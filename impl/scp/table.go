package scp

import (
	"bytes"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/scp/statement"
)

// table holds each sender's newest NOMINATE, or newest ballot statement, on one
// slot. Senders who say the same thing share a group, so that a body is decoded
// once and a vote costs by the number of opinions and not of nodes.
type table struct {
	groups  []*group
	entries []entry
	spare   []*group
	// named is the result of candidates, or empty if a group has come, gone or changed since.
	named []ballot
}

type group struct {
	statement.Body
	// encoded is nil for the node's own group, which changes in place and which nobody joins.
	encoded []byte
	senders plan.Set
}

type entry struct {
	group  *group
	quorum *quorumSet
	// signed is the statement as it was sent.
	signed statement.Bundle
}

// find returns the group of an encoded body, or nil.
func (t *table) find(encoded []byte) *group {
	for _, g := range t.groups {
		if bytes.Equal(g.encoded, encoded) {
			return g
		}
	}
	return nil
}

// candidates lists the ballots that the statements give reason to prepare, each once.
func (t *table) candidates() []ballot {
	if len(t.named) == 0 {
		for _, g := range t.groups {
			t.named = appendCandidates(t.named, &g.Body)
		}
	}
	return t.named
}

// groupsChanged must follow each change to what the groups say.
func (t *table) groupsChanged() {
	clear(t.named)
	t.named = t.named[:0]
}

// newGroup returns an empty group, which the caller must add or release.
func (t *table) newGroup() *group {
	if len(t.spare) == 0 {
		return &group{senders: make(plan.Set, (len(t.entries)+63)/64)}
	}
	g := t.spare[len(t.spare)-1]
	t.spare = t.spare[:len(t.spare)-1]
	return g
}

// add adds a new group. The caller must then put a sender in it.
func (t *table) add(g *group, encoded []byte) {
	g.encoded = encoded
	t.groups = append(t.groups, g)
	t.groupsChanged()
}

// put replaces a sender's statement with one of another group.
func (t *table) put(sender plan.ID, s entry) {
	t.remove(sender)
	s.group.senders.Add(sender)
	t.entries[sender] = s
}

func (t *table) remove(sender plan.ID) {
	g := t.entries[sender].group
	if g == nil {
		return
	}
	t.entries[sender] = entry{}
	g.senders.Remove(sender)
	if g.senders.Len() == 0 {
		at := slices.Index(t.groups, g)
		t.groups = slices.Delete(t.groups, at, at+1)
		t.release(g)
	}
}

// release keeps a group for another use, but not its statement, which may be large.
func (t *table) release(g *group) {
	clear(g.senders)
	g.Body = statement.Body{Votes: emptied(g.Votes), Accepted: emptied(g.Accepted)}
	g.encoded = nil
	t.spare = append(t.spare, g)
	t.groupsChanged()
}

// emptied keeps the room of a short list.
func emptied(values []value) []value {
	if cap(values) > fewValues {
		return nil
	}
	clear(values)
	return values[:0]
}

func (t *table) clear() {
	for _, g := range t.groups {
		t.release(g)
	}
	clear(t.entries)
	t.groups = t.groups[:0]
}
