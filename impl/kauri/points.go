package kauri

import "github.com/faultline/faultline/impl/kauri/message"

// The points of ordinary running. The value of the first five is the view, and
// that of the others the block's height.
const (
	// PointView, and the roles that the replica has in it, mark the entry into a view
	// and each start. The leader is not called internal; together they are the bin.
	PointView     = "view"
	PointLeader   = "leader"
	PointInternal = "internal"
	PointBin      = "bin"
	PointTimeout  = "timeout"
	PointPropose  = "propose"
	// PointVote follows the signing, in the step that writes the vote.
	PointVote = "vote"
	// PointQC marks the leader's making of a QC.
	PointQC     = "qc"
	PointCommit = "commit"
)

// The points of rare states. The value of the first two is the view, and that of
// the others the block's height.
const (
	PointStarFallback = "star-fallback"
	// PointCensorship marks a view that expires because a command waited too long.
	PointCensorship = "censorship"
	// PointCommitAcrossViews marks a commit whose three-chain spans a view change.
	PointCommitAcrossViews = "commit-across-views"
	PointFetch             = "fetch"
	// PointRestartWithVote marks a start with a vote that is not known to be certified.
	PointRestartWithVote = "restart-with-vote"
	// PointUnlock marks a vote for a block that does not extend the lock.
	PointUnlock = "unlock"
)

// Roles lists the points that a fault may target.
func Roles() []string { return []string{PointLeader, PointInternal, PointBin} }

// RarePoints lists the points that a thorough sweep should reach, and a calm run does not.
func RarePoints() []string {
	return []string{PointStarFallback, PointCensorship, PointCommitAcrossViews, PointFetch, PointRestartWithVote, PointUnlock}
}

// Points lists every point.
func Points() []string {
	return append([]string{
		PointView, PointLeader, PointInternal, PointBin, PointTimeout,
		PointPropose, PointVote, PointQC, PointCommit, message.PointConflict,
	}, RarePoints()...)
}
