package scp

// The points that a node reaches in the ordinary course of a slot. The value of
// each is the slot, but that of PointBallot is the new counter.
const (
	PointNominate        = "nominate"         // it starts nominating
	PointLeader          = "leader"           // it finds itself a nomination leader
	PointBallot          = "ballot"           // its ballot takes another finite counter
	PointAcceptPrepared  = "accept-prepared"  // step 1, in the PREPARE phase
	PointConfirmPrepared = "confirm-prepared" // step 2 sets h
	PointVoteCommit      = "vote-commit"      // step 3 sets c
	PointAcceptCommit    = "accept-commit"    // step 5 enters the CONFIRM phase
	PointExternalize     = "externalize"      // step 6
)

// The points that take a fault or bad luck to reach. The value of each is the slot.
const (
	PointNominationTimeout = "nomination-timeout" // a round ends without a candidate
	PointComposite         = "composite"          // it combines several candidates
	PointPPrime            = "p-prime"            // step 1 sets p'
	PointBallotLowered     = "ballot-lowered"     // step 5 lowers b
	PointCounterCatchUp    = "counter-catch-up"   // step 7
	PointBallotTimeout     = "ballot-timeout"     // the ballot timer fires
	PointRestartMidBallot  = "restart-mid-ballot" // it restores a ballot statement from disk
	PointSlotCatchUp       = "slot-catch-up"      // it asks for slots that a peer has long closed
	PointRebroadcast       = "rebroadcast"        // it repeats itself, because the slot is stuck
	PointReconfigured      = "reconfigured"       // a new quorum set takes effect
)

// RarePoints lists the points that a sweep should count.
func RarePoints() []string {
	return []string{
		PointNominationTimeout, PointComposite, PointPPrime, PointBallotLowered, PointCounterCatchUp,
		PointBallotTimeout, PointRestartMidBallot, PointSlotCatchUp, PointRebroadcast, PointReconfigured,
	}
}

// Points lists every point, the rare ones last.
func Points() []string {
	return append([]string{
		PointNominate, PointLeader, PointBallot, PointAcceptPrepared, PointConfirmPrepared,
		PointVoteCommit, PointAcceptCommit, PointExternalize,
	}, RarePoints()...)
}

// Roles lists the points that a fault may target.
func Roles() []string { return []string{PointLeader} }
