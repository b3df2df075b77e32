// Package kauricheck judges Kauri replicas by the messages in a record. It shares
// the message types and the signatures with them, and none of their logic.
//
// It is no part of the Go API.
package kauricheck

import (
	"math"
	"strings"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// cluster is what a plan fixes for all replicas.
type cluster struct {
	members, faults, quorum int
	// stretch and blockBytes are limits, and go unjudged where the plan leaves them open.
	stretch    uint64
	blockBytes int
	scheduled  []plan.ID
	// binSize is the number of nodes with children in a tree, the root included.
	binSize                int
	fanout, levels, window int
	blocksPerView          uint64
}

func clusterOf(p *plan.Plan) cluster {
	n := p.Members()
	settings := p.Settings.Reader()
	c := cluster{
		members: n, faults: (n - 1) / 3, quorum: n - (n-1)/3,
		stretch:    uint64(settings.Int("stretch", math.MaxInt, 1, math.MaxInt)),
		blockBytes: settings.Int("block_bytes", math.MaxInt, 1, math.MaxInt),
	}
	for name := range strings.FieldsFuncSeq(settings.Text("leaders", ""), func(r rune) bool { return r == ',' || r <= ' ' }) {
		id, found := p.Find(name)
		if found {
			c.scheduled = append(c.scheduled, p.Identity(id))
		}
	}
	twoLevels := 2
	for twoLevels*(twoLevels+1) < n-1 {
		twoLevels++
	}
	fanout := settings.Int("fanout", twoLevels, 1, math.MaxInt32)
	c.fanout = fanout
	c.window = settings.Int("window", 2*int(min(c.stretch, math.MaxInt16))+4, 1, math.MaxInt)
	c.blocksPerView = uint64(settings.Int("blocks_per_view", 0, 0, math.MaxInt))
	for width, unplaced := 1, n-1; unplaced > 0; width *= fanout {
		c.binSize += min(width, unplaced)
		unplaced -= width * fanout
		c.levels++
	}
	return c
}

// lacksShape guards a check that must know each view's leader. A plan from a
// scenario names its fanout, but one written by hand may leave it to the replicas' model.
func lacksShape(rec *record.Record) bool { return rec.Plan.Settings["fanout"] == "auto" }

var unknownShape = finding.Finding{
	Verdict: finding.Inconclusive, Cause: "unknown fanout",
	Summary: `The plan's fanout is "auto", so the leaders are unknown; write the number that "faultline plan" gives.`,
}

// bins is 0 where every view is a star.
func (c *cluster) bins() int {
	if c.binSize <= 1 {
		return 0
	}
	return c.members / c.binSize
}

// cycle is one tree for each bin, and then f+1 stars.
func (c *cluster) cycle() int { return c.bins() + c.faults + 1 }

// leader takes a view from 1 up.
func (c *cluster) leader(view uint64) plan.ID {
	if view <= uint64(len(c.scheduled)) {
		return c.scheduled[view-1]
	}
	attempt := view - 1 - uint64(len(c.scheduled))
	members := uint64(c.members)
	bins := uint64(c.bins())
	cycles := attempt / uint64(c.cycle())
	step := attempt % uint64(c.cycle())
	switch {
	case bins == 0:
		return plan.ID(attempt % members)
	case step < bins:
		return plan.ID(step * uint64(c.binSize))
	}
	earlierStars := cycles*uint64(c.faults+1) + step - bins
	return plan.ID(members - 1 - earlierStars%members)
}

// limitsBlocks reports whether the view ends after blocksPerView blocks.
func (c *cluster) limitsBlocks(view uint64) bool {
	return c.blocksPerView > 0 && view <= uint64(len(c.scheduled))
}
