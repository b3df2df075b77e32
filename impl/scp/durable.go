package scp

import (
	"fmt"

	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/scp/statement"
	"github.com/faultline/faultline/impl/store"
)

// A statement holds its slot, its quorum set and its values, so each write
// stands alone and a crash may keep any prefix of them.
const (
	nominationKey node.Key = statement.NominationKey
	ballotKey     node.Key = statement.BallotKey
	quorumKey     node.Key = statement.QuorumKey
)

// publishNew publishes the node's statements where they are newer than the last ones sent.
func (n *replica) publishNew() {
	m := &n.nomination
	if m.unsent {
		m.unsent = false
		n.publish(nominationKey, m.own)
	}
	s := &n.ballots
	if s.changed && !s.b.IsNull() && newer(s.own, &s.sent) {
		s.sent = *s.own
		n.publish(ballotKey, s.own)
	}
	s.changed = false
}

// publish writes a statement before the step sends it, so it leaves only once it is durable.
func (n *replica) publish(key node.Key, body *statement.Body) {
	signed := n.announce(body)
	n.out.Write(key, signed)
	n.slot.tableFor(body.Kind).entries[n.env.Self].signed = signed
}

// ownStatements returns what the node has published on the current slot.
func (n *replica) ownStatements() statement.Bundle {
	var own statement.Bundle
	for _, table := range n.slot.tables() {
		own = append(own, table.entries[n.env.Self].signed...)
	}
	return own
}

func (n *replica) hasPublished() bool { return len(n.ownStatements()) > 0 }

// proof is the log's entry for the decided slot: the node's EXTERNALIZE, and then
// the statements of the peers who accepted the commit, for a laggard who cannot reach them.
func (n *replica) proof(externalize statement.Bundle) []byte {
	table := &n.slot.ballots
	witnesses := n.voter.senders(table, func(s *statement.Body) bool {
		return s.Kind != statement.Prepare && s.B.Value == n.ballots.c.Value
	})
	witnesses.Remove(n.env.Self)
	size := len(externalize)
	for id := range witnesses.All() {
		if size < n.settings.proofBytes {
			size += len(table.entries[id].signed)
		} else {
			witnesses.Remove(id)
		}
	}
	proof := append(make([]byte, 0, size), externalize...)
	for id := range witnesses.All() {
		proof = append(proof, table.entries[id].signed...)
	}
	return proof
}

// recoverFromDisk opens the current slot as the node left it, and reports whether the disk held anything.
func (n *replica) recoverFromDisk() bool {
	var last []byte
	n.store = store.Open(n.env, func(proof []byte) command.Batch {
		last = proof
		return statement.ExternalizedBatch(firstOwn(proof).Body)
	})
	if last != nil {
		_, externalize := readOwn(last)
		n.last = externalize.B.Value
		n.lastHash = externalize.B.Value.Hash()
	}
	n.configured = n.net.sets[n.env.Self]
	configuration := n.env.Disk.Read(quorumKey)
	if configuration != nil {
		n.configured = n.readOwnSet(configuration)
	}
	own := n.configured
	var said []statement.Bundle
	for _, key := range []node.Key{nominationKey, ballotKey} {
		saved := n.env.Disk.Read(key)
		if saved != nil {
			e, _ := readOwn(saved)
			if e.Slot == n.store.Height()+1 {
				own = n.readOwnSet(e.Quorum)
				said = append(said, saved)
			}
		}
	}
	n.openSlot(own)
	for _, saved := range said {
		n.restore(saved)
	}
	if len(said) > 0 {
		n.beginSlot()
		n.advanceBallots()
	}
	return len(said) > 0 || n.store.Height() > 0 || configuration != nil
}

func (n *replica) restore(saved statement.Bundle) {
	_, body := readOwn(saved)
	n.slot.tableFor(body.Kind).entries[n.env.Self].signed = saved
	if body.Kind == statement.Nominate {
		*n.nomination.own = body
		return
	}
	n.out.Point(pointRestartMidBallot, n.slot.index)
	n.ballots.restore(&body)
}

// firstOwn returns the first statement of something that the node wrote.
func firstOwn(saved statement.Bundle) (e statement.Envelope) {
	if !saved.Next(&e) {
		panic("the disk holds something other than a statement")
	}
	return e
}

// readOwn also decodes its body.
func readOwn(saved statement.Bundle) (statement.Envelope, statement.Body) {
	e := firstOwn(saved)
	body, err := statement.DecodeBody(e.Body)
	if err != nil {
		panic(fmt.Sprintf("the statement on disk for slot %d: %v", e.Slot, err))
	}
	return e, body
}

func (n *replica) readOwnSet(encoded []byte) *quorumSet {
	set, err := n.net.decodeSet(encoded)
	if err != nil {
		panic(fmt.Sprintf("the quorum set on disk: %v", err))
	}
	return set
}
