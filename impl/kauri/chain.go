package kauri

import (
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/store"
)

// block is a well-formed block that the replica holds.
type block struct {
	*message.Block
	// parent is nil unless it is uncommitted.
	parent *block
	// sibling is the uncommitted block of the same height that came before it, if any.
	sibling *block
	// pinned marks a block that was certified or voted for, and its ancestors.
	// A faulty leader can sign any number of the others.
	pinned bool
	// journalled says that the block is on disk.
	journalled bool
}

// chain holds the committed log and the tree of blocks above it.
//
// The tree may hold branches that leave the log below its top. They get no
// votes, and are kept because a commit on one of them is how a fork shows.
type chain struct {
	store *store.Store
	// recent is the end of the log. Older blocks are read from disk.
	recent []*block
	// levels holds the newest uncommitted block of each height, from just above the log.
	levels []*block
	// uncommitted counts the blocks there, rivals included.
	uncommitted int
}

func openChain(s *store.Store) chain {
	c := chain{store: s}
	c.recent = []*block{c.read(s.Height())}
	return c
}

func (c *chain) committed() *block { return c.recent[len(c.recent)-1] }

// logged returns the committed block at a height.
func (c *chain) logged(height uint64) *block {
	first := c.recent[0].Height
	if height >= first {
		return c.recent[height-first]
	}
	return c.read(height)
}

func (c *chain) read(height uint64) *block {
	if height == 0 {
		return &block{Block: &message.Block{}}
	}
	return &block{Block: storedBlock(c.store.Proof(height))}
}

func storedBlock(raw []byte) *message.Block { return intact(message.DecodeBlock(raw)) }

func storedPayload(raw []byte) command.Batch { return intact(message.PayloadOf(raw)) }

func intact[T any](stored T, err error) T {
	if err != nil {
		panic(fmt.Sprintf("a block on disk is corrupt: %v", err))
	}
	return stored
}

// level returns the newest block at a height above the log, or nil.
func (c *chain) level(height uint64) *block {
	at := height - c.committed().Height - 1
	if at < uint64(len(c.levels)) {
		return c.levels[at]
	}
	return nil
}

// find returns the block, committed or not, or nil.
func (c *chain) find(height uint64, hash record.Hash) *block {
	if height <= c.committed().Height {
		b := c.logged(height)
		if b.Hash == hash {
			return b
		}
		return nil
	}
	b := c.level(height)
	for b != nil && b.Hash != hash {
		b = b.sibling
	}
	return b
}

// held is find for a block whose view must match too.
func (c *chain) held(ref message.Ref) *block {
	b := c.find(ref.Height, ref.Hash)
	if b != nil && b.View == ref.View {
		return b
	}
	return nil
}

// ancestor returns the block of b's branch at a height not above b's. It returns
// nil where the branch has left the log and the replica lacks the rest.
func (c *chain) ancestor(b *block, height uint64) *block {
	top := c.committed()
	if b.parent != nil && b.Height > height {
		// Every branch passes through a block that has no rival, which saves a walk of several stretches.
		only := c.level(max(height, top.Height+1))
		if only.sibling == nil {
			b = only
		}
	}
	for b.Height > height && b.parent != nil {
		b = b.parent
	}
	switch {
	case b.Height == height:
		return b
	case b.Height > top.Height && b.Parent != top.Hash:
		return nil
	}
	return c.logged(height)
}

// extends reports whether ref names b or one of its ancestors.
func (c *chain) extends(b *block, ref message.Ref) bool {
	if ref.Height > b.Height {
		return false
	}
	ancestor := c.ancestor(b, ref.Height)
	return ancestor != nil && ancestor.Ref == ref
}

// place finds the parent of a block above the log. It returns nil if an
// uncommitted ancestor is missing, and does not add the block.
func (c *chain) place(b *message.Block) *block {
	top := c.committed().Height
	switch {
	case b.Height <= top:
		return nil
	case b.Height == top+1:
		return &block{Block: b}
	}
	parent := c.find(b.Height-1, b.Parent)
	if parent != nil {
		return &block{Block: b, parent: parent}
	}
	return nil
}

// fits is the part of a block's form that depends on its ancestors: views do not
// fall, and the justify QC names a strict ancestor with its true rank.
func (c *chain) fits(b *block) bool {
	justified := b.Justify.Block
	if justified.Height >= b.Height {
		return false
	}
	parent := c.ancestor(b, b.Height-1)
	if parent != nil && b.View < parent.View {
		return false
	}
	ancestor := c.ancestor(b, justified.Height)
	return ancestor == nil || ancestor.Ref == justified
}

// add takes a block that place has returned.
func (c *chain) add(b *block) {
	at := int(b.Height - c.committed().Height - 1)
	if at == len(c.levels) {
		c.levels = append(c.levels, nil)
	}
	b.sibling = c.levels[at]
	c.levels[at] = b
	c.uncommitted++
}

func (b *block) pin() {
	for ; b != nil && !b.pinned; b = b.parent {
		b.pinned = true
	}
}

// branch lists b and its uncommitted ancestors, parents first.
func (c *chain) branch(b *block) []*block {
	top := c.committed().Height
	branch := make([]*block, max(b.Height, top)-top)
	for i := len(branch) - 1; i >= 0; i-- {
		branch[i] = b
		b = b.parent
	}
	return branch
}

// commit moves a branch into the log, and drops the blocks that it passes.
func (c *chain) commit(branch []*block) {
	c.recent = append(c.recent, branch...)
	for _, b := range c.levels[:len(branch)] {
		for b != nil {
			next := b.sibling
			b.parent = nil
			b.sibling = nil
			b = next
			c.uncommitted--
		}
	}
	c.levels = slices.Delete(c.levels, 0, len(branch))
	for b := c.level(c.committed().Height + 1); b != nil; b = b.sibling {
		b.parent = nil
	}
}

// prune bounds the chain's memory. It runs between steps, because the disk does
// not show a step its own writes.
func (c *chain) prune(window int) {
	if len(c.recent) > 4*window {
		c.recent = slices.Delete(c.recent, 0, len(c.recent)-2*window)
	}
	if c.uncommitted > 2*window && c.unpinned() > 2*window {
		c.dropUnpinned()
	}
}

// unpinned counts the blocks that are not pinned.
func (c *chain) unpinned() (count int) {
	for _, b := range c.levels {
		for ; b != nil; b = b.sibling {
			if !b.pinned {
				count++
			}
		}
	}
	return count
}

func (c *chain) dropUnpinned() {
	for at := range c.levels {
		for link := &c.levels[at]; *link != nil; {
			b := *link
			if b.pinned {
				link = &b.sibling
			} else {
				*link = b.sibling
				c.uncommitted--
			}
		}
	}
	// A pinned block's ancestors are pinned, so only the top levels can be empty.
	c.levels = slices.DeleteFunc(c.levels, func(b *block) bool { return b == nil })
}
