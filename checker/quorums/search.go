package quorums

import (
	"errors"
	"fmt"
	"time"
)

// ErrBudget is the cause of every error here: a search stopped before it had an answer.
var ErrBudget = errors.New("the quorum analysis ran out of budget")

// The budget of one question. The solver can be bounded by time alone, so its
// bound is far above what real networks need.
const (
	maxBranches = 20_000
	maxGates    = 2_000_000
	// DefaultPatience is the solver's time.
	DefaultPatience = 30 * time.Second
)

// search is a network and what remains of the budget for one question about it.
type search struct {
	*Network
	branches   int
	solverTime time.Duration
}

// WithPatience returns the network with another bound on the solver's time for each question.
func (n *Network) WithPatience(patience time.Duration) *Network {
	bounded := *n
	bounded.patience = patience
	return &bounded
}

func (n *Network) newSearch() *search {
	return &search{Network: n, branches: maxBranches, solverTime: n.patience}
}

// branch spends one step of a search whose size has no other bound.
func (s *search) branch() error {
	if s.branches--; s.branches < 0 {
		return fmt.Errorf("%w after trying %d sets of nodes", ErrBudget, maxBranches)
	}
	return nil
}
