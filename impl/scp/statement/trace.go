package statement

// This file holds the names under which a node's timers and writes appear in a trace.

// The timers.
const (
	PaceTimer = iota + 1
	NominationTimer
	BallotTimer
	StallTimer
)

// The keys on disk. The store keeps the entry of each slot under the slot's number, below LogEnd.
const (
	LogEnd = 1 << 56

	NominationKey = 16 << 56
	BallotKey     = NominationKey + 1
	QuorumKey     = NominationKey + 2
)
