package kauricheck

import "github.com/faultline/faultline/harness/plan"

// position is a member's place in the tree of one view.
type position struct {
	leader plan.ID
	// parent is the member itself if it leads.
	parent   plan.ID
	children plan.Set
	// height is that of the member's subtree; a leaf's is 0.
	height int
}

// isStar reports whether the view falls back to a star.
func (c *cluster) isStar(view uint64) bool {
	scheduled := uint64(len(c.scheduled))
	return view > scheduled && (view-1-scheduled)%uint64(c.cycle()) >= uint64(c.bins())
}

// position places the members in order from the leader, level by level. Each level is dealt out in turn among the nodes of the one above.
func (c *cluster) position(view uint64, id plan.ID) position {
	fanout := c.fanout
	if c.isStar(view) {
		fanout = c.members - 1
	}
	s := position{leader: c.leader(view), parent: id}
	member := func(index int) plan.ID { return plan.ID((index + int(s.leader)) % c.members) }
	index := (int(id) + c.members - int(s.leader)) % c.members
	first, width := 0, 1
	for index >= first+width {
		s.parent = member(first + (index-first-width)%width)
		first += width
		width *= fanout
	}
	offset := index - first
	for child := offset; child < width*fanout && first+width+child < c.members; child += width {
		s.children.Add(member(first + width + child))
	}
	for first+width+offset < c.members {
		s.height++
		first += width
		width *= fanout
	}
	return s
}

// inSubtree reports whether each of the members is the root, or lies below it.
func (c *cluster) inSubtree(view uint64, root plan.ID, members plan.Set) bool {
	for id := range members.All() {
		for id != root {
			parent := c.position(view, id).parent
			if parent == id {
				return false
			}
			id = parent
		}
	}
	return true
}
