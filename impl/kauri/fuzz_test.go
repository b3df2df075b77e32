package kauri_test

import (
	"testing"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/kauri"
	"github.com/faultline/faultline/internal/nodetest"
	"github.com/faultline/faultline/internal/nodetest/kauritest"
)

// internalNode starts n2 of seven, between its parent n1 and its children n4 and n6.
func internalNode(t testing.TB) (*nodetest.Bed, *kauritest.Author) {
	p := nodetest.Plan(7)
	maker, err := kauri.Prepare(p)
	if err != nil {
		t.Fatal(err)
	}
	bed := nodetest.NewBed(p, maker)
	bed.Start(1)
	return bed, kauritest.New(t, p)
}

func FuzzReplica(f *testing.F) {
	_, author := internalNode(f)
	for _, block := range []string{"A1", "A2 parent=A1", "A3 parent=A2", "Zero height=0", "Far height=1152921504606846976"} {
		author.Define(block)
	}
	seeds := []string{
		"propose A1", "propose A3", "blocks A1 A2", "votes A1", "timeout 1 qc=A2", "new-view 2 tc=1", "update qc=A3",
		"fetch A3 0", "propose Zero", "propose Far", "update qc=Far", "blocks Zero Far", "update tc=1152921504606846976",
	}
	for i, text := range seeds {
		f.Add(author.Message(3, text), author.Message(3, seeds[(i+1)%len(seeds)]))
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		bed, _ := internalNode(t)
		for _, from := range []plan.ID{0, 3, plan.FirstClient} {
			bed.Receive(from, 1, first)
			bed.Receive(from, 1, second)
		}
		bed.Advance(time.Second, plan.SetOf(1), func() {})
		for _, e := range bed.Trace {
			if e.Kind == record.Panic {
				t.Fatalf("the replica panicked: %s", e.Data)
			}
		}
	})
}
