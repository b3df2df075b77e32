package scp

import "github.com/faultline/faultline/harness/plan"

// These bound what a Byzantine peer can make a node hold, write and send. docs/scp.md states them.
const (
	// Window is the most slots for which a node stores statements, its current one
	// included, and so the most that a laggard gains in one round trip.
	Window = 64

	largestStatement = 4 << 20
	// A statement that was too large to keep early is asked for again when its slot opens.
	largestEarlyStatement = 256 << 10
	// mostPadding is how much of its message a stored statement may keep alive beside itself.
	mostPadding = 4 << 10

	mostQuorumNodes = 1000

	// mostCommandsPerClient bounds a value. A client has one operation open at a
	// time, so it has given up on all but its newest command.
	mostCommandsPerClient = 4

	// mostNominated bounds each set of a NOMINATE.
	mostNominated = 2048
	// mostNominatedBytes bounds the values of the node's own, so that its peers take it, quorum set and all.
	mostNominatedBytes = largestStatement - 64<<10
	// mostVotes and mostVotedBytes leave room for all that the node may have to accept: without room it could stall the
	// slot for good. Under one safe threshold, over half the honest nodes voted for each accepted value, so there are
	// less than twice as many as one node votes for. With its own votes that is three times, in each of the two sets.
	mostVotes      = mostNominated / 4
	mostVotedBytes = 640 << 10
	// mostAdoptionsPerRound keeps a lying leader from using up those votes at once.
	mostAdoptionsPerRound = 8
	// leastVotes is the lowest that a plan may set a node's votes.
	leastVotes = 2 * mostAdoptionsPerRound
	// floodBytes of values mark a NOMINATE as flooded. If a value does not fit a node's votes, its or its leader's has as many.
	floodBytes = mostVotedBytes / 2
	// mostRoundsBeforeFallback keeps a node with many possible leaders from waiting for each to have its turn.
	mostRoundsBeforeFallback = 16

	// fullAnswerBytes ends an answer early, at the end of a slot.
	fullAnswerBytes = 256 << 10
	// fullProofBytes ends the witnesses of a decided slot, so that an answer fits in a container's message.
	fullProofBytes = 2 * largestStatement
)

// commandsKey decides which values are valid, so all nodes must share it.
const commandsKey = "commands_per_client"

// limits holds the sizes that a plan may lower, so that a short run reaches them.
type limits struct {
	window, leaseSlots                  uint64
	earlyBytes, answerBytes, proofBytes int
	commandsPerClient, votes            int
	valuesRemembered, helpers           int
}

func readLimits(r *plan.SettingsReader) limits {
	atMost := func(key string, lowest, most int) int { return r.Int(key, most, lowest, most) }
	return limits{
		window:            uint64(atMost("window", 2, Window)),
		leaseSlots:        uint64(atMost("lease_slots", 0, 8)),
		earlyBytes:        atMost("early_bytes", 1, largestEarlyStatement),
		answerBytes:       atMost("answer_bytes", 1, fullAnswerBytes),
		proofBytes:        atMost("proof_bytes", 1, fullProofBytes),
		commandsPerClient: atMost(commandsKey, 1, mostCommandsPerClient),
		votes:             atMost("votes", leastVotes, mostVotes),
		valuesRemembered:  atMost("values_remembered", 1, 16),
		helpers:           atMost("helpers", 1, 3),
	}
}

// floodVotes returns how many votes mark a NOMINATE as flooded: well over the one value
// that each honest member proposes, but no more than any member can cast.
func floodVotes(members []settings) int {
	votes := max(leastVotes, 2*len(members))
	for i := range members {
		votes = min(votes, members[i].votes)
	}
	return votes
}

// SlotsPerAnswer returns how many slots a laggard can count on in one round trip. The plan must be one that Prepare accepts.
func SlotsPerAnswer(p *plan.Plan) int {
	all, _ := memberSettings(p) // Prepare has reported any error.
	slots := uint64(Window)
	for i := range all {
		slots = min(slots, all[i].window)
		if all[i].answerBytes < fullAnswerBytes {
			return 1
		}
	}
	return int(slots)
}
