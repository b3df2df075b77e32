package protocol

import (
	"fmt"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/internal/suggest"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// List holds the protocols that a program can run.
type List []Protocol

// Names lists the protocols' names.
func (l List) Names() []string {
	names := make([]string, len(l))
	for i := range l {
		names[i] = l[i].Name
	}
	return names
}

// Find returns the protocol with that name.
func (l List) Find(name string) (*Protocol, error) {
	for i := range l {
		if l[i].Name == name {
			return &l[i], nil
		}
	}
	return nil, suggest.Unknown("protocol", name, l.Names())
}

// Subject is the protocol as the nemesis sees it.
func (p *Protocol) Subject() nemesis.Subject {
	return nemesis.Subject{
		Points: p.Points, Roles: p.Roles, Attacks: p.Attacks, Suspects: p.Suspects,
		Tactics: p.Tactics, Federated: p.Federated, NeedsSilence: p.NeedsSilence,
	}
}

// DescribeMessage renders the Data of a Send, Receive or Drop event, whoever sent it.
func (p *Protocol) DescribeMessage(run *plan.Plan, e record.Event) string {
	from, to := e.Actor, e.Peer
	if e.Kind == record.Receive {
		from, to = to, from
	}
	if from.IsClient() {
		if c, err := command.Decode(e.Data); err == nil {
			return fmt.Sprintf("request #%d %v", c.Seq, c.Op)
		}
	} else if to.IsClient() {
		if reply, err := command.DecodeReply(e.Data); err == nil {
			return "reply " + reply.String()
		}
	} else if face, message, ok := byzantine.Collusion(e.Data); ok {
		return fmt.Sprintf("face %d: %s", face+1, p.Describe(run, message))
	} else {
		return p.Describe(run, e.Data)
	}
	return fmt.Sprintf("%d malformed bytes", len(e.Data))
}
