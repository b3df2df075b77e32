package scenario

import (
	"fmt"
	"math/big"
	"slices"
	"sync/atomic"

	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/workloads/register"
)

// Twins describes a space of scenarios. In each, the first members have a twin,
// and every round has a leader and its own partition of all instances.
type Twins struct {
	Twins      int `toml:"twins"`
	Partitions int `toml:"partitions"`
	Rounds     int `toml:"rounds"`
	// Static keeps one leader and one partition for all rounds. Among scenarios
	// that change with each round, those that let a fork ripen are rare.
	Static bool `toml:"static,omitempty"`
}

// mostTwinsInstances keeps the count of partitions, which grows exponentially, within reason.
const mostTwinsInstances = 64

// twinsChoices are what a Twins scenario may leave out.
func twinsChoices(staging protocol.Staging) choices {
	slowdown := max(1, staging.Slowdown)
	tick := plan.Duration(slowdown) * ms
	return choices{
		duration: 1000 * tick,
		machine:  plan.Machine{Latency: tick, Jitter: tick / 2, Sync: tick / 2},
		workload: plan.Workload{Name: register.Name, Keys: 1, Timeout: 1000 * tick, Retry: 500 * tick},
		clients:  2, rate: max(1, 50/slowdown),
	}
}

// Count returns the number of different scenarios on that many members.
func (t *Twins) Count(members int, staging protocol.Staging) (*big.Int, error) {
	instances := members + t.Twins
	switch {
	case t.Twins < 0 || t.Twins >= members:
		return nil, fmt.Errorf("twins is %d; it must be from 0 to %d, which leaves one honest node", t.Twins, members-1)
	case instances > mostTwinsInstances:
		return nil, fmt.Errorf("nodes and twins are %d together; the limit is %d", instances, mostTwinsInstances)
	case t.Partitions < 1 || t.Partitions > instances:
		return nil, fmt.Errorf("partitions is %d; it must be from 1 to %d, the nodes and twins together", t.Partitions, instances)
	case t.Rounds < 1 || t.Rounds > nemesis.MostRounds:
		return nil, fmt.Errorf("rounds is %d; it must be from 1 to %d", t.Rounds, nemesis.MostRounds)
	}
	perRound := stirling(instances, t.Partitions)[instances][t.Partitions]
	if staging.Leaders {
		perRound.Mul(perRound, big.NewInt(int64(members)))
	}
	if t.Static {
		return perRound, nil
	}
	return perRound.Exp(perRound, big.NewInt(int64(t.Rounds)), nil), nil
}

// addTo adds the twins, the leaders and the partitions of the plan's seed.
func (t *Twins) addTo(p *plan.Plan, proto *registry.Entry, setDuration bool) error {
	members := len(p.Nodes)
	staging := proto.Twins
	space, err := t.space(members, staging)
	if err != nil {
		return err
	}
	nemesis.AddTwins(p, p.Names(plan.FirstN(t.Twins)))
	names := p.Names(plan.FirstN(len(p.Nodes)))
	ways := space.ways
	index := space.scatter(p.Seed)
	digit := new(big.Int)
	var leaders []string
	splits := make([]string, t.Rounds)
	for round := 1; round <= t.Rounds; round++ {
		if t.Static {
			index = space.scatter(p.Seed)
		}
		if staging.Leaders {
			index.DivMod(index, big.NewInt(int64(members)), digit)
			leaders = append(leaders, names[digit.Int64()])
		}
		index.DivMod(index, ways[len(names)][t.Partitions], digit)
		splits[round%t.Rounds] = plan.FormatSplit(nthPartition(names, t.Partitions, digit, ways))
	}
	perRound := plan.Duration(staging.Stage(p, leaders, plan.Stream(p.Seed, "settings")))
	if setDuration {
		p.Duration = plan.Duration(t.Rounds) * perRound
	}
	if t.Partitions > 1 && proto.Rounds == nil {
		// Rounds count from 1 and turns from 0.
		p.Faults = append(p.Faults, plan.Fault{Kind: nemesis.Flap, Splits: slices.Concat(splits[1:], splits[:1]), Every: perRound})
	} else if t.Partitions > 1 {
		p.Faults = append(p.Faults, plan.Fault{Kind: nemesis.RoundPartition, Splits: splits})
	}
	return nil
}

// twinsSpace is what the plans of all seeds share. Nothing changes its numbers.
type twinsSpace struct {
	of            twinsShape
	count, stride *big.Int
	ways          [][]*big.Int
}

// twinsShape is all that a space depends on.
type twinsShape struct {
	Twins
	members int
	leaders bool
}

// lastSpace spares a sweep from working out the same space for each seed.
var lastSpace atomic.Pointer[twinsSpace]

func (t *Twins) space(members int, staging protocol.Staging) (*twinsSpace, error) {
	shape := twinsShape{*t, members, staging.Leaders}
	space := lastSpace.Load()
	if space != nil && space.of == shape {
		return space, nil
	}
	count, err := t.Count(members, staging)
	if err != nil {
		return nil, err
	}
	space = &twinsSpace{of: shape, count: count, stride: strideFor(count), ways: stirling(members+t.Twins, t.Partitions)}
	lastSpace.Store(space)
	return space, nil
}

// scatter maps any count consecutive seeds onto all of 0 to count-1, in long
// strides. A few seeds are therefore a sample, and enough of them an enumeration.
func (s *twinsSpace) scatter(seed uint64) *big.Int {
	index := new(big.Int).SetUint64(seed)
	return index.Mod(index.Mul(index, s.stride), s.count)
}

// strideFor returns about count over the golden ratio, whose multiples spread most evenly.
func strideFor(count *big.Int) *big.Int {
	stride := new(big.Int).Mul(count, count)
	stride.Mul(stride, big.NewInt(5))
	stride.Sqrt(stride)
	stride.Sub(stride, count)
	stride.Rsh(stride, 1)
	for one := big.NewInt(1); new(big.Int).GCD(nil, nil, stride, count).Cmp(one) != 0; {
		stride.Add(stride, one)
	}
	return stride
}

// stirling returns, by n and k, the number of ways to part n things into k groups.
func stirling(things, groups int) [][]*big.Int {
	ways := make([][]*big.Int, things+1)
	for n := range ways {
		for k := range groups + 1 {
			w := new(big.Int)
			if n == 0 && k == 0 {
				w.SetInt64(1)
			} else if n > 0 && k > 0 {
				w.Add(w.Mul(big.NewInt(int64(k)), ways[n-1][k]), ways[n-1][k-1])
			}
			ways[n] = append(ways[n], w)
		}
	}
	return ways
}

// nthPartition follows the recurrence of stirling: the last name is alone, or joins one of the others' groups.
func nthPartition(names []string, groups int, index *big.Int, ways [][]*big.Int) [][]string {
	if len(names) == 0 {
		return nil
	}
	others, last := names[:len(names)-1], names[len(names)-1]
	alone := ways[len(others)][groups-1]
	if index.Cmp(alone) < 0 {
		return append(nthPartition(others, groups-1, index, ways), []string{last})
	}
	rest, joined := new(big.Int).DivMod(new(big.Int).Sub(index, alone), big.NewInt(int64(groups)), new(big.Int))
	partition := nthPartition(others, groups, rest, ways)
	partition[joined.Int64()] = append(slices.Clip(partition[joined.Int64()]), last)
	return partition
}
