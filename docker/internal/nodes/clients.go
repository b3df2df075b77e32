package nodes

import (
	"errors"
	"sync"

	"github.com/faultline/faultline/docker/internal/cluster"
	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/host"
	"github.com/faultline/faultline/internal/mailbox"
	"github.com/faultline/faultline/internal/spill"
)

// clients runs a plan's clients in this process. They share one clock, whose
// stamps put their steps in the one true order.
type clients struct {
	hosts    []*host.Host
	journals []spill.Trace
	running  sync.WaitGroup
}

func (cs *clients) start(s *System) {
	addresses := make([]string, len(s.members))
	for i, m := range s.members {
		addresses[i] = m.agent.Published[control.Port]
	}
	rules := s.rules
	cs.journals = make([]spill.Trace, len(s.Plan.Clients))
	for i := range cs.journals {
		cs.journals[i].OneOfMany = true
		id := plan.FirstClient + plan.ID(i)
		h := &host.Host{
			Plan:      s.Plan,
			Factory:   s.factory,
			Actor:     id,
			Store:     host.NewMemoryStore(),
			Journal:   cs.journal(i, s.Env),
			Clock:     s.Clock,
			Transport: host.NewTransport(s.Plan, id, s.secret),
			Commands:  mailbox.New[host.Command](),
		}
		cs.hosts = append(cs.hosts, h)
		h.Transport.Dial(addresses)
		cs.running.Go(func() {
			defer h.Transport.Close()
			err := h.Run(record.Event{Kind: record.Boot}, rules)
			if err != nil && !errors.Is(err, host.ErrDown) {
				s.Failures.Put(err)
			}
		})
	}
}

func (cs *clients) journal(client int, env *cluster.Env) host.Journal {
	return func(events []record.Event) error {
		for _, e := range events {
			if announce(env, e) {
				cs.journals[client].Add(e)
			}
		}
		return nil
	}
}

// stop returns once no client adds to its journal.
func (cs *clients) stop() {
	for _, h := range cs.hosts {
		h.Commands.Put(host.Command{Kind: host.Stop})
	}
	cs.running.Wait()
}
