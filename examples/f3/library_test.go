//go:build !f3_v0_2

package main

import (
	"testing"

	"github.com/filecoin-project/go-f3/emulator"
	"github.com/filecoin-project/go-f3/gpbft"
)

// inQuality returns the first of four equal participants, which has just sent its QUALITY.
func inQuality(t *testing.T) (*emulator.Driver, *emulator.Instance) {
	var powers gpbft.PowerEntries
	for id := range gpbft.ActorID(4) {
		powers = append(powers, gpbft.PowerEntry{ID: id, Power: gpbft.NewStoragePower(1)})
	}
	instance := emulator.NewInstance(t, 0, powers, gpbft.TipSet{Key: []byte("base")}, gpbft.TipSet{Epoch: 1, Key: []byte("proposed")})
	driver := emulator.NewDriver(t)
	driver.AddInstance(instance)
	driver.RequireStartInstance(0)
	driver.RequireQuality()
	return driver, instance
}

// This shows CVE-2025-59941 with the library's own emulator alone. It fails on a version that has the fix.
func TestTheLibraryTakesACachedJustificationForAnyMessage(t *testing.T) {
	driver, instance := inQuality(t)

	prepared := instance.NewJustification(0, gpbft.PREPARE_PHASE, instance.Proposal(), 1, 2, 3)
	rival := instance.Proposal().BaseChain().Extend([]byte("rival"))
	lie := &gpbft.GMessage{Sender: 1, Vote: instance.NewDecide(0, rival), Justification: prepared}
	driver.RequireErrOnDeliverMessage(lie, gpbft.ErrValidationInvalid, "justification")

	driver.RequireDeliverMessage(&gpbft.GMessage{Sender: 2, Vote: instance.NewCommit(0, instance.Proposal()), Justification: prepared})
	driver.RequireDeliverMessage(lie)
	driver.RequirePeekAtLastVote(gpbft.DECIDE_PHASE, 0, rival)
}

// This is what is left of go-f3's issue 591. Participants 2 and 3 lost a QUALITY, and so accept only the base.
// Only a phase that times out causes a rebroadcast, and a round that ends in bottom has none.
func TestTheLibrarySendsNoQualityAgainWhileRoundsEndInBottom(t *testing.T) {
	driver, instance := inQuality(t)
	proposal := instance.Proposal()
	for _, id := range []gpbft.ActorID{1, 2} {
		driver.RequireDeliverMessage(&gpbft.GMessage{Sender: id, Vote: instance.NewQuality(proposal)})
	}
	driver.RequirePrepare(proposal)

	var bottom *gpbft.Justification
	for round := range uint64(12) {
		for _, id := range []gpbft.ActorID{2, 3} {
			driver.RequireDeliverMessage(&gpbft.GMessage{Sender: id, Vote: instance.NewPrepare(round, proposal.BaseChain()), Justification: bottom})
		}
		driver.RequireCommitForBottom(round)
		for _, id := range []gpbft.ActorID{2, 3} {
			driver.RequireDeliverMessage(&gpbft.GMessage{Sender: id, Vote: instance.NewCommit(round, nil)})
		}
		bottom = instance.NewJustification(round, gpbft.COMMIT_PHASE, gpbft.ECChain{}, 0, 2, 3)
		driver.RequireConverge(round+1, proposal, bottom)
		driver.RequireDeliverAlarm()
		driver.RequirePrepareAtRound(round+1, proposal, bottom)
		driver.RequireNoBroadcast()
	}
}
