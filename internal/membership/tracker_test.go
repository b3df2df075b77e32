package membership

import (
	"testing"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

func TestAMemberThatExitedOnRemovalOwesNothingIfItIsAddedAgain(t *testing.T) {
	tracker := &Tracker{Model: Model{CrashOnly: true}, Current: record.Configuration{Voters: plan.FirstN(3)}}
	tracker.Observe(&record.Event{Kind: record.Point, Actor: 2, Data: []byte(record.RetiredPoint)})
	got := tracker.MustProgress()
	if !got.Equal(plan.FirstN(2)) {
		t.Errorf("progress is demanded of %v", got.IDs())
	}
}
