package scenario

import (
	"fmt"
	"strings"
	"testing"

	"github.com/faultline/faultline/harness/protocol"
)

func TestEnoughConsecutiveSeedsGiveEveryTwinsScenarioOnce(t *testing.T) {
	for _, c := range []struct {
		protocol protocol.Protocol
		twins    Twins
		count    int64
	}{
		{protocol.Kauri(), Twins{Twins: 1, Partitions: 2, Rounds: 2}, (4 * 15) * (4 * 15)},
		{protocol.SCP(), Twins{Twins: 1, Partitions: 3, Rounds: 2}, 25 * 25},
		{protocol.SCP(), Twins{Twins: 2, Partitions: 6, Rounds: 3}, 1},
	} {
		s := Scenario{Protocol: c.protocol.Name, Nodes: new(4), Twins: &c.twins}
		if count, err := c.twins.Count(4, c.protocol.Twins); err != nil || count.Int64() != c.count {
			t.Fatalf("%+v: counted %v, %v", c.twins, count, err)
		}
		seen := map[string]bool{}
		for seed := range uint64(c.count) {
			p, err := s.Plan(protocol.List{c.protocol}, 1000+seed)
			if err != nil {
				t.Fatal(err)
			}
			for _, split := range p.Faults[0].Splits {
				if len(strings.Fields(split)) != len(p.Nodes)+c.twins.Partitions-1 || strings.Count(split, "|") != c.twins.Partitions-1 {
					t.Fatalf("%q is no partition of %d instances into %d", split, len(p.Nodes), c.twins.Partitions)
				}
			}
			seen[fmt.Sprint(p.Settings["leaders"], p.Faults[0].Splits)] = true
		}
		if int64(len(seen)) != c.count {
			t.Errorf("%+v: %d different scenarios of %d", c.twins, len(seen), c.count)
		}
	}
}
