package pool

import (
	"context"
	"time"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/impl/host"
)

// Skew returns how far the engine's clock is ahead of ours: nothing on one
// kernel, and anything if the engine is in a virtual machine.
func (s *Site) Skew(ctx context.Context) (skew time.Duration, err error) {
	const samples = 5
	shortest := Patience
	for range samples {
		asked := host.Uptime()
		if err := s.pool.ask(ctx, control.Request{Verb: control.Ping}, s.Agents[0]); err != nil {
			return 0, err
		}
		theirs, answered := s.Agents[0].answer.Uptime, host.Uptime()
		if asked <= theirs && theirs <= answered {
			return 0, nil
		}
		if trip := answered - asked; trip < shortest {
			shortest, skew = trip, theirs-asked-trip/2
		}
	}
	return skew, nil
}
