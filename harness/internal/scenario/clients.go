package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/faultline/faultline/harness/internal/registry"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/suggest"
)

// Routing says to which nodes a client sends a request.
type Routing string

// The ways of routing.
const (
	AskAll Routing = "all"
	AskOne Routing = "one"
)

// maxRate is in operations a second, over all clients.
const maxRate = 1_000_000

func (s *Scenario) addClients(p *plan.Plan, fallback choices) error {
	if len(s.ClientList) > 0 {
		if s.Clients != nil || s.Rate != nil {
			return errors.New("it lists its clients as [[client]], so it takes neither clients nor rate")
		}
		p.Clients = s.ClientList
		return nil
	}
	clients := valueOr(s.Clients, fallback.clients)
	rate := valueOr(s.Rate, fallback.rate)
	switch {
	case clients < 1 || clients > plan.MaxClients:
		return fmt.Errorf("clients is %d; it must be from 1 to %d", clients, plan.MaxClients)
	case rate < 1 || rate > maxRate:
		return fmt.Errorf("rate is %d; it must be from 1 to %d operations a second", rate, maxRate)
	}
	every := plan.Duration((time.Duration(clients) * time.Second / time.Duration(rate)).Round(time.Microsecond))
	for i := range plan.ID(clients) {
		p.Clients = append(p.Clients, plan.Client{Name: (plan.FirstClient + i).String(), Every: every})
	}
	return nil
}

// routeClients gives each client its node, and adds the readers.
func (s *Scenario) routeClients(p *plan.Plan, proto *registry.Entry) error {
	if len(s.ClientList) > 0 {
		if s.Routing != "" || s.Readers != nil {
			return errors.New("it lists its clients as [[client]], so it takes neither routing nor readers; give each client a node")
		}
		return nil
	}
	voters := p.Quorum.Everyone()
	routing := cmp.Or(s.Routing, AskAll)
	readers := valueOr(s.Readers, 0)
	readEvery := p.Clients[0].Every
	// Where nodes may lie, a client needs several of them, so keeping to one only delays it.
	if s.Swarm && proto.CrashOnly && proto.Capabilities().Has(plan.Messages) {
		chance := plan.Stream(p.Seed, "routing")
		drawn := []Routing{AskOne, AskOne, AskAll, AskOne}[chance.IntN(4)]
		routing = cmp.Or(s.Routing, drawn)
		if routing == AskOne {
			// A read is stale only if writers have given up on the old leader while it still answers.
			p.Workload.Timeout = valueOr(s.Timeout, oneOf(chance, 150*ms, 300*ms, 600*ms, second))
			p.Workload.Retry = valueOr(s.Retry, oneOf(chance, 20*ms, 50*ms, 100*ms, 250*ms))
			readEvery = oneOf(chance, 50*ms, 100*ms, 200*ms)
		}
		if routing == AskOne && s.Clients == nil {
			readers = valueOr(s.Readers, oneOf(chance, 0, len(voters), len(voters)))
		}
	}
	switch {
	case routing != AskAll && routing != AskOne:
		return suggest.Unknown("routing", routing, []Routing{AskAll, AskOne})
	case readers < 0 || readers > plan.MaxClients-len(p.Clients):
		return fmt.Errorf("readers is %d; it must be from 0 to %d", readers, plan.MaxClients-len(p.Clients))
	case routing == AskOne && !proto.Capabilities().Has(plan.Messages):
		return proto.Require("routing", plan.Messages)
	}
	for range readers {
		id := plan.FirstClient + plan.ID(len(p.Clients))
		p.Clients = append(p.Clients, plan.Client{Name: id.String(), Every: readEvery, Reader: true})
	}
	if routing == AskOne && len(voters) > 0 {
		for i := range p.Clients {
			p.Clients[i].Node = voters[i%len(voters)]
		}
	}
	return nil
}
