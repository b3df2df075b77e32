package main

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/faultline/faultline/harness/internal/scenario"
	"github.com/faultline/faultline/harness/internal/sim"
	"github.com/faultline/faultline/harness/internal/testbed"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/internal/cputime"
	"github.com/faultline/faultline/internal/process"
)

// faultFreePlan is the standard run without faults.
func (b *bench) faultFreePlan(protocol string, nodes int, duration time.Duration) *plan.Plan {
	s := testbed.Load(protocol)
	s.Nodes = &nodes
	s.Duration = new(plan.Duration(duration))
	s.Faults = plan.Names{scenario.NoFaults}
	return testbed.Plan(s, b.seed)
}

func (b *bench) messages() (rows []row, _ error) {
	// A sweep's worker has one thread too.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for _, c := range []struct {
		protocol, title string
		nodes           int
	}{{"kauri", "Kauri", 400}, {"scp", "SCP", 100}} {
		large := b.faultFreePlan(c.protocol, c.nodes, 5*time.Second)
		small := b.faultFreePlan(c.protocol, 7, 5*time.Second)
		m, err := b.medians(cpuPerMessage(large), cpuPerMessage(small))
		if err != nil {
			return rows, err
		}
		rows = append(rows, row{fmt.Sprintf("A simulated message at %d %s nodes, against 7", c.nodes, c.title), m[0], m[1], "s"})
	}
	return rows, nil
}

// cpuPerMessage simulates the plan for a second or more, on a simulator that has run it before.
func cpuPerMessage(p *plan.Plan) func() (float64, error) {
	return func() (float64, error) {
		simulator := sim.New(testbed.Harness.Program)
		messages := 0
		_, err := testbed.Harness.Execute(context.Background(), simulator, p, nil)
		var spent time.Duration
		for err == nil && spent < time.Second {
			before := cputime.Used()
			var rec *record.Record
			rec, err = testbed.Harness.Execute(context.Background(), simulator, p, nil)
			if err == nil {
				spent += cputime.Used() - before
				messages += delivered(rec)
			}
		}
		return spent.Seconds() / float64(messages), err
	}
}

func delivered(rec *record.Record) (messages int) {
	for i := range rec.Trace {
		if rec.Trace[i].Kind == record.Receive {
			messages++
		}
	}
	return messages
}

// detachedDisk can be cut off from a node, and with it the simulator and the trace.
type detachedDisk struct{ node.Disk }

// detachedNode keeps the simulator's effects from a node, which may hold on to those of its last step.
type detachedNode struct{ node.Node }

func (n detachedNode) Step(in node.Event, out *node.Effects) {
	var own node.Effects
	n.Node.Step(in, &own)
	out.List = append(out.List, own.List...)
	own.List = nil
}

// nodeMemory returns the heap that only the nodes keep alive after a run with no restart, in bytes a node.
func (b *bench) nodeMemory(protocol string, duration time.Duration) (float64, error) {
	var nodes []node.Node
	var disks []*detachedDisk
	simulator := sim.New(func(p *plan.Plan, crypto plan.Crypto) (*process.NodeFactory, error) {
		factory, err := testbed.Harness.Program(p, crypto)
		if err != nil {
			return nil, err
		}
		build := factory.Make
		factory.Make = func(env node.Env) node.Node {
			if env.Self.IsClient() {
				return build(env)
			}
			disks = append(disks, &detachedDisk{env.Disk})
			env.Disk = disks[len(disks)-1]
			nodes = append(nodes, build(env))
			return detachedNode{nodes[len(nodes)-1]}
		}
		return factory, nil
	})
	_, err := testbed.Harness.Execute(context.Background(), simulator, b.faultFreePlan(protocol, 7, duration), nil)
	for _, disk := range disks {
		disk.Disk = nil
	}
	with := liveHeap()
	clear(nodes)
	return (with - liveHeap()) / float64(len(nodes)), err
}

func liveHeap() float64 {
	// The second collection empties the pools.
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
