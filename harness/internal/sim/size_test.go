package sim

import (
	"bytes"
	"context"
	"strings"
	"testing"
	"time"

	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/impl/node"
)

func mebibyteOf(now time.Duration) []byte { return bytes.Repeat([]byte{byte(now / ms)}, 1<<20) }

func TestAHangAfterASpillKeepsTheWholeTrace(t *testing.T) {
	released, release := context.WithCancel(t.Context())
	b := start(t, 0, func(_ node.Env, in node.Event, out *node.Effects) {
		if in.Now == 70*ms {
			<-released.Done()
		}
		out.Send(n2, mebibyteOf(in.Now))
		out.SetTimer(0, ms)
	})
	c := b.Cluster.(*cluster)
	defer c.spilled.Free()
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _, _ = b.Next(t.Context(), time.Second) // It goes on after the hang, and must leave the files alone.
	}()
	trace, hung, err := b.Cluster.(runtime.Hangable).Watch(done)
	release()
	<-done
	sent := 0
	for _, e := range trace {
		if e.Kind == record.Send && bytes.Equal(e.Data, mebibyteOf(time.Duration(sent)*ms)) {
			sent++
		}
	}
	if !c.spilled.InUse() || !hung || err != nil || sent != 70 || trace[len(trace)-1].Kind != record.Hang {
		t.Errorf("hung is %v, with %d messages and the error %v", hung, sent, err)
	}
}

func TestOnlyWhatStaysInMemoryStopsARunEarly(t *testing.T) {
	for want, keys := range map[string]time.Duration{"": 1, "disks outgrew 64 MiB": 1000} {
		b := start(t, 0, func(_ node.Env, in node.Event, out *node.Effects) {
			out.Write(node.Key(in.Now/ms%keys), mebibyteOf(in.Now))
			out.SetTimer(0, ms)
		})
		c := b.Cluster.(*cluster)
		c.runtime.MostBytes = 64 << 20
		_, _, err := b.Next(t.Context(), 100*ms)
		c.spilled.Free()
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("with %d keys, got %v", keys, err)
		}
	}
}
