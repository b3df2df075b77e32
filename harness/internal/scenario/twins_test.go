package scenario_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/internal/testbed"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/protocol/builtin"
)

func TestEnoughConsecutiveSeedsGiveEveryTwinsScenarioOnce(t *testing.T) {
	for _, c := range []struct {
		protocol protocol.Protocol
		twins    scenario.Twins
		count    int64
	}{
		{builtin.Kauri(), scenario.Twins{Twins: 1, Partitions: 2, Rounds: 2}, (4 * 15) * (4 * 15)},
		{builtin.SCP(), scenario.Twins{Twins: 1, Partitions: 3, Rounds: 2}, 25 * 25},
		{builtin.SCP(), scenario.Twins{Twins: 2, Partitions: 6, Rounds: 3}, 1},
	} {
		s := scenario.Scenario{Protocol: c.protocol.Name, Nodes: new(4), Twins: &c.twins}
		if count, err := c.twins.Count(4, c.protocol.Twins); err != nil || count.Int64() != c.count {
			t.Fatalf("%+v: counted %v, %v", c.twins, count, err)
		}
		seen := map[string]bool{}
		for seed := range uint64(c.count) {
			p, err := s.Plan(testbed.Protocols, 1000+seed)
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
