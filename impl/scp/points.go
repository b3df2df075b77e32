package scp

// The points that a node reaches in the ordinary course of a slot. The value of
// each is the slot, but that of pointBallot is the new counter.
const (
	pointNominate        = "nominate"         // it starts nominating
	pointLeader          = "leader"           // it finds itself a nomination leader
	pointBallot          = "ballot"           // its ballot takes another finite counter
	pointAcceptPrepared  = "accept-prepared"  // step 1, in the PREPARE phase
	pointConfirmPrepared = "confirm-prepared" // step 2 sets h
	pointVoteCommit      = "vote-commit"      // step 3 sets c
	pointAcceptCommit    = "accept-commit"    // step 5 enters the CONFIRM phase
	pointExternalize     = "externalize"      // step 6
)

// The points that take a fault or bad luck to reach. The value of each is the slot.
const (
	pointNominationTimeout = "nomination-timeout" // a round ends without a candidate
	pointComposite         = "composite"          // it combines several candidates
	pointPPrime            = "p-prime"            // step 1 sets p'
	pointBallotLowered     = "ballot-lowered"     // step 5 lowers b
	pointCounterCatchUp    = "counter-catch-up"   // step 7
	pointBallotTimeout     = "ballot-timeout"     // the ballot timer fires
	pointRestartMidBallot  = "restart-mid-ballot" // it restores a ballot statement from disk
	pointSlotCatchUp       = "slot-catch-up"      // it asks for slots that a peer has long closed
	pointRebroadcast       = "rebroadcast"        // it repeats itself, because the slot is stuck
	pointReconfigured      = "reconfigured"       // a new quorum set takes effect
)

// RarePoints lists the points that a sweep should count.
func RarePoints() []string {
	return []string{
		pointNominationTimeout, pointComposite, pointPPrime, pointBallotLowered, pointCounterCatchUp,
		pointBallotTimeout, pointRestartMidBallot, pointSlotCatchUp, pointRebroadcast, pointReconfigured,
	}
}

// Points lists every point, the rare ones last.
func Points() []string {
	return append([]string{
		pointNominate, pointLeader, pointBallot, pointAcceptPrepared, pointConfirmPrepared,
		pointVoteCommit, pointAcceptCommit, pointExternalize,
	}, RarePoints()...)
}

// Roles lists the points that a fault may target.
func Roles() []string { return []string{pointLeader} }
