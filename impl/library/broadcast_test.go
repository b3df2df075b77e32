package library_test

import (
	"context"
	"testing"
	"time"

	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/library"
)

func TestAskAllAsksEachPeerAndEndsAtItsTimeout(t *testing.T) {
	m := boot(t, func(h *library.Host) library.Handlers {
		began := time.Now()
		for reply := range h.AskAll(context.Background(), time.Second, []byte("question")) {
			_, _ = h.Write(reply)
		}
		_, _ = h.Write([]byte(time.Since(began).Truncate(time.Second).String()))
		return library.Handlers{}
	})
	m.runUntil(2 * time.Second)
	m.expect(t, record.Log, "1s")
	if len(m.data(record.Send)) != 2 {
		t.Errorf("it sent %q", m.data(record.Send))
	}
}
