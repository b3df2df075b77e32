package agent

import (
	"encoding/binary"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/google/nftables/xt"
	"golang.org/x/sys/unix"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
)

// doomed marks a packet that a rule has lost. It is dropped only at the end of
// the chain, so that every overlapping rule sees it and is tallied.
const doomed = 1

// firewall disturbs the packets that other nodes send to this one. It
// acts on arrival, since a sender's kernel would tell TCP of a local drop.
type firewall struct {
	conn  *nftables.Conn
	chain *nftables.Chain
	// counted holds the fault of each counter in the chain, in order.
	counted []plan.FaultID
	// dropped sums the counters of earlier rules.
	dropped map[control.Evidence]uint64
	// holder is nil until a rule needs it, so that a kernel without NFQUEUE can still cut links.
	holder *holder
}

func (f *firewall) open() (err error) {
	if f.conn == nil {
		if f.conn, err = nftables.New(nftables.AsLasting()); err != nil {
			return fmt.Errorf("opening nftables: %w", err)
		}
		f.dropped = map[control.Evidence]uint64{}
	}
	table := f.conn.AddTable(&nftables.Table{Name: "faultline", Family: nftables.TableFamilyIPv4})
	f.chain = f.conn.AddChain(&nftables.Chain{
		Name: "links", Table: table, Type: nftables.ChainTypeFilter,
		Hooknum: nftables.ChainHookInput, Priority: nftables.ChainPriorityFilter,
	})
	return nil
}

// set replaces all rules in one transaction.
func (f *firewall) set(links control.Links) (err error) {
	if f.chain == nil && len(links.Rules) == 0 {
		return nil
	}
	holds := map[netip.Addr][]runtime.LinkRule{}
	var chain [][]expr.Any
	var counted []plan.FaultID
	for from, address := range links.Addresses {
		link := comesFrom(address)
		if !links.AllPackets {
			link = append(link, goesToNode()...)
		}
		for _, rule := range links.Rules {
			covers := rule.Covers(plan.ID(from), links.Self)
			if covers && rule.LossPercent > 0 {
				chain, counted = append(chain, slices.Concat(link, lose(rule.LossPercent))), append(counted, rule.Fault)
			}
			if covers && (rule.Delay > 0 || rule.Jitter > 0 || rule.Bandwidth > 0) {
				holds[address] = append(holds[address], rule)
			}
		}
		if len(holds[address]) > 0 {
			chain = append(chain, append(link, enqueue()))
		}
	}
	if f.holder == nil && len(holds) > 0 {
		if f.holder, err = newHolder(); err != nil {
			return fmt.Errorf("the kernel cannot hold packets (NFQUEUE; see faultline doctor): %w", err)
		}
	}
	if err := f.install(append(chain, dropDoomed())); err != nil {
		return fmt.Errorf("the kernel refused the packet rules (nftables; see faultline doctor): %w", err)
	}
	if f.counted = counted; f.holder != nil {
		f.holder.set(holds)
	}
	return nil
}

func (f *firewall) install(chain [][]expr.Any) error {
	if err := f.addCounters(f.dropped); err != nil {
		return err
	}
	if f.chain == nil {
		if err := f.open(); err != nil {
			return err
		}
	}
	f.conn.FlushChain(f.chain)
	for _, expressions := range chain {
		f.conn.AddRule(&nftables.Rule{Table: f.chain.Table, Chain: f.chain, Exprs: expressions})
	}
	return f.conn.Flush()
}

func (f *firewall) addCounters(tallies map[control.Evidence]uint64) error {
	if len(f.counted) == 0 {
		return nil
	}
	rules, err := f.conn.GetRules(f.chain.Table, f.chain)
	faults := f.counted
	for _, rule := range rules {
		for _, e := range rule.Exprs {
			if counter, ok := e.(*expr.Counter); ok {
				tallies[control.Evidence{Fault: faults[0], What: control.PacketsDropped}] += counter.Packets
				faults = faults[1:]
			}
		}
	}
	return err
}

func (f *firewall) count() (map[control.Evidence]uint64, error) {
	tallies := map[control.Evidence]uint64{}
	maps.Copy(tallies, f.dropped)
	if f.holder != nil {
		if err := f.holder.addTallies(tallies); err != nil {
			return nil, err
		}
	}
	return tallies, f.addCounters(tallies)
}

func (f *firewall) reset() error {
	err := f.set(control.Links{})
	if clear(f.dropped); f.holder != nil {
		f.holder.reset()
	}
	return err
}

func equals(value []byte) expr.Any { return &expr.Cmp{Op: expr.CmpOpEq, Register: 1, Data: value} }

func comesFrom(address netip.Addr) []expr.Any {
	return []expr.Any{
		&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseNetworkHeader, Offset: sourceOffset, Len: 4},
		equals(address.AsSlice()),
	}
}

// goesToNode leaves out the acknowledgements of the opposite link, which go to another port.
func goesToNode() []expr.Any {
	return []expr.Any{
		&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: 1},
		equals([]byte{unix.IPPROTO_TCP}),
		&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseTransportHeader, Offset: 2, Len: 2},
		equals(binary.BigEndian.AppendUint16(nil, control.Port)),
	}
}

func lose(percent int) (expressions []expr.Any) {
	if percent < 100 {
		expressions = []expr.Any{
			&expr.Numgen{Register: 1, Type: unix.NFT_NG_RANDOM, Modulus: 100},
			// The kernel compares byte by byte.
			&expr.Byteorder{SourceRegister: 1, DestRegister: 1, Op: expr.ByteorderHton, Len: 4, Size: 4},
			&expr.Cmp{Op: expr.CmpOpLt, Register: 1, Data: binary.BigEndian.AppendUint32(nil, uint32(percent))},
		}
	}
	return append(expressions,
		&expr.Counter{},
		&expr.Immediate{Register: 1, Data: binary.NativeEndian.AppendUint32(nil, doomed)},
		&expr.Meta{Key: expr.MetaKeyMARK, SourceRegister: true, Register: 1},
	)
}

func dropDoomed() []expr.Any {
	return []expr.Any{
		&expr.Meta{Key: expr.MetaKeyMARK, Register: 1},
		equals(binary.NativeEndian.AppendUint32(nil, doomed)),
		&expr.Verdict{Kind: expr.VerdictDrop},
	}
}

// enqueue uses iptables' target, which more kernels have than nftables' own queue.
func enqueue() expr.Any {
	// The first revision takes a queue number, padded to eight bytes.
	queue := xt.Unknown(append(binary.NativeEndian.AppendUint16(nil, queueNumber), make([]byte, 6)...))
	return &expr.Target{Name: "NFQUEUE", Info: &queue}
}
