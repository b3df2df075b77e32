package servers

import (
	"testing"

	"github.com/faultline/faultline/docker/internal/cluster"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/mailbox"
)

func TestALogMayNotSkipAHeightThatAnHonestMemberHolds(t *testing.T) {
	s := &System{Env: &cluster.Env{Live: mailbox.New[record.Event]()}, run: &Run{Honest: plan.FirstN(4)}}
	for id, heights := range [][]uint64{
		{2, 4, 6, 8},
		{6, 8},       // compacted
		{2, 4},       // behind
		{2, 4, 8},    // lacks 6
		{2, 3, 4, 6}, // Byzantine
	} {
		m := &member{id: plan.ID(id)}
		m.log = &logReader{system: s, member: m, noted: map[uint64][]byte{}, whole: heights}
		for _, height := range heights {
			m.log.noted[height] = nil
		}
		s.members = append(s.members, m)
	}
	s.compareHeights()
	if len(s.trace) != 1 || s.trace[0].Actor != 3 || s.trace[0].Num != 6 || string(s.trace[0].Data) != record.GapPoint {
		t.Errorf("got %v", s.trace)
	}
}
