package sim

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/internal/cputime"
)

// hangsDuring reports whether the watcher sees a hang before the work is done.
func (b toyCluster) hangsDuring(work func()) bool {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	_, hung, _ := b.Cluster.(runtime.Hangable).Watch(done)
	<-done
	return hung
}

// spinUntilUsed returns once the whole process has used so much more CPU time.
func spinUntilUsed(cpu time.Duration) {
	end := cputime.Used() + cpu
	for cputime.Used() < end {
		continue
	}
}

func TestASlowStepOfALargeClusterIsNoHang(t *testing.T) {
	p := toyPlan()
	p.Crypto = plan.RealCrypto
	for id := plan.ID(3); id < 50; id++ {
		p.Nodes = append(p.Nodes, plan.Node{Name: id.String()})
	}
	b := startPlan(t, p, func(node.Env, node.Event, *node.Effects) { spinUntilUsed(400 * ms) })
	if b.hangsDuring(func() { b.at(time.Second) }) {
		t.Error("8 ms for each node counts as a hang")
	}
}

func TestTheWorkOfOtherGoroutinesIsNoHang(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	var others sync.WaitGroup
	defer others.Wait()
	defer stop()
	for range 7 {
		others.Go(func() {
			for ctx.Err() == nil {
				continue
			}
		})
	}
	b := start(t, 0, func(node.Env, node.Event, *node.Effects) { spinUntilUsed(800 * ms) })
	if b.hangsDuring(func() { b.at(time.Second) }) {
		t.Error("a step with an eighth of 800 ms counts as a hang")
	}
}

func TestTimeBetweenStepsIsNoHang(t *testing.T) {
	b := start(t, 0, ticker)
	hung := b.hangsDuring(func() {
		b.at(time.Second)
		spinUntilUsed(400 * ms)
	})
	if hung {
		t.Error("the harness's own work counts as a node's hang")
	}
}
