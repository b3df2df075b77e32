package docker

import (
	"fmt"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/host"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/workloads"
)

// serverClient runs one client's share of the workload through the adapter.
type serverClient struct {
	*serverCluster
	id  plan.ID
	seq uint64
	// connections go by member.
	connections []connection
}

func (c *serverCluster) startClients() {
	_, lost := nemesis.Subject{Unmodified: true}.Faulty(c.plan)
	promised := plan.FirstN(len(c.members)).Without(lost)
	for i := range plan.ID(len(c.plan.Clients)) {
		client := &serverClient{serverCluster: c, id: plan.FirstClient + i}
		for _, m := range c.members {
			client.connections = append(client.connections, connection{adapter: c.adapter, to: m.endpoint})
		}
		script := workloads.Script(c.plan, client.id)
		c.clients.Go(func() {
			client.work(script)
			client.finish(promised)
		})
	}
}

func (c *serverClient) work(script []plan.ScriptedOp) {
	end := c.plan.Duration.Std()
	for _, step := range script {
		if !c.sleepUntil(step.At.Std()) || c.Now() >= end {
			return
		}
		c.once(step.Op)
	}
	c.sleepUntil(end)
}

// once reports whether the operation has a known outcome.
func (c *serverClient) once(op plan.Op) bool {
	m := c.pick()
	c.invoke(op)
	result, err := c.try(m, op)
	if err != nil {
		c.note(record.Event{Kind: record.Log, Actor: c.id, Data: fmt.Appendf(nil, "#%d %v at %s: %.300v", c.seq, op, m.endpoint.Name, err)})
	}
	c.complete(m, result)
	return err == nil
}

// pick keeps a client with its own member, so that one which is cut off is still asked
// and the others' clients go on. Fewer clients than members take theirs in turn. Only
// a dead member is passed over, since asking it would add unknown outcomes and no more.
func (c *serverClient) pick() *serverMember {
	members := len(c.members)
	groups := min(members, len(c.plan.Clients))
	first := int(c.id-plan.FirstClient) % groups
	own := first + groups*(int(c.seq)%((members-first+groups-1)/groups))
	for i := range members {
		if m := c.members[(own+i)%members]; m.up.Load() {
			return m
		}
	}
	return c.members[own]
}

// finish has every promised member answer the client's final reads. Those have no deadline, and are safe to repeat.
// The final write is not, so each try is an operation of its own.
func (c *serverClient) finish(promised plan.Set) {
	for _, op := range workloads.FinalReads(c.plan, c.id) {
		for id := range promised.All() {
			if !c.insist(c.members[id], op) {
				return
			}
		}
	}
	for try := 0; !c.once(workloads.FinalWrite(c.plan, c.id, try)); try++ {
		if !c.sleepUntil(c.Now() + c.plan.Workload.Retry.Std()) {
			c.note(record.Event{Kind: record.Dump, Actor: c.id, Data: []byte("client: its final reads were answered, but no write after them")})
			return
		}
	}
	c.note(record.Event{Kind: record.Point, Actor: c.id, Data: []byte(record.FinishedPoint)})
}

// insist reports whether the member answered before the run ended.
func (c *serverClient) insist(m *serverMember, read plan.Op) bool {
	if c.running.Err() != nil {
		return false
	}
	c.invoke(read)
	for {
		result, err := c.try(m, read)
		if err == nil {
			m.answered.Store(true)
			m.unanswered.Store(nil)
			c.complete(m, result)
			return true
		}
		if c.running.Err() == nil {
			m.unanswered.Store(&err)
		}
		if !c.sleepUntil(c.Now() + c.plan.Workload.Retry.Std()) {
			c.note(record.Event{Kind: record.Dump, Actor: c.id, Data: fmt.Appendf(nil, "client: waiting on #%d %v at %s", c.seq, read, m.endpoint.Name)})
			return false
		}
	}
}

func (c *serverClient) try(m *serverMember, op plan.Op) (record.Result, error) {
	limit := c.plan.Workload.Timeout.Std()
	defer c.noteLag(c.Now() + limit)
	return c.connections[m.id].do(c.running, op, limit)
}

func (c *serverClient) invoke(op plan.Op) {
	c.seq++
	c.note(record.Event{Kind: record.Invoke, Actor: c.id, Num: c.seq, Data: record.AppendOp(nil, op)})
}

func (c *serverClient) complete(m *serverMember, result record.Result) {
	var answeredBy plan.Set
	if result.Outcome != record.Unknown {
		answeredBy.Add(m.id)
	}
	c.note(record.Event{Kind: record.Complete, Actor: c.id, Num: c.seq, Data: record.EncodeCompletion(result, answeredBy)})
}

// sleepUntil reports whether the run still goes on.
func (c *serverClient) sleepUntil(due time.Duration) bool {
	wait := due - c.Now()
	if wait > 0 {
		defer c.noteLag(due)
	}
	return sleep(c.running, wait)
}

// noteLag puts a late waking down to the machine.
func (c *serverClient) noteLag(due time.Duration) {
	if late := c.Now() - due; late >= host.LeastLag {
		c.note(record.Event{Kind: record.Lag, Actor: c.id, Num: uint64(late)})
	}
}
