package docker

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/docker/internal/engine"
	"github.com/faultline/faultline/internal/mailbox"
)

// patience bounds every wait for a container. Only a frozen one takes so long.
const patience = time.Minute

// remote is the harness's connection to one agent.
type remote struct {
	engine.Container
	conn     net.Conn
	requests *gob.Encoder
	// unanswered counts requests, and answer is the latest.
	unanswered int
	answer     control.Answer
}

// report is what a remote's agent said, or why it can say no more.
type report struct {
	control.Report
	from *remote
	lost error
}

// greet connects to an agent, and passes all that it says from then on to the mailbox.
func greet(ctx context.Context, c engine.Container, token string, reports *mailbox.Box[report]) (*remote, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", c.Published[control.Port])
	if err != nil {
		return nil, err
	}
	r, decoder := &remote{Container: c, conn: conn, requests: gob.NewEncoder(conn)}, gob.NewDecoder(conn)
	// The engine's proxy accepts before the agent listens, so only an answer shows that it does.
	interrupt := context.AfterFunc(ctx, r.hangUp)
	if _, err = io.WriteString(conn, token); err == nil {
		err = r.requests.Encode(control.Request{Verb: control.Ping})
	}
	if err == nil {
		err = decoder.Decode(new(control.Report))
	}
	if !interrupt() || err != nil {
		r.hangUp()
		return nil, errors.Join(ctx.Err(), err)
	}
	go func() {
		for next := (report{}); next.lost == nil; reports.Put(next) {
			next = report{from: r}
			next.lost = decoder.Decode(&next.Report)
		}
	}()
	return r, nil
}

// send never fails: it breaks the connection instead, which is then reported as lost.
func (r *remote) send(request control.Request) {
	if request.Verb != control.Tell {
		r.unanswered++
	}
	if r.conn.SetWriteDeadline(time.Now().Add(patience)) != nil || r.requests.Encode(request) != nil {
		r.hangUp()
	}
}

// hear does the bookkeeping of one report.
func (r *remote) hear(next *report) error {
	if next.lost != nil {
		return fmt.Errorf("the container %s, or the engine, died: %w", r.Name, next.lost)
	}
	if next.Answer != nil {
		if r.unanswered, r.answer = r.unanswered-1, *next.Answer; r.answer.Failure != "" {
			return fmt.Errorf("container %s: %s", r.Name, r.answer.Failure)
		}
	}
	return nil
}

// hangUp also makes the container stop.
func (r *remote) hangUp() { _ = r.conn.Close() }
