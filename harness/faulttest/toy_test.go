package faulttest_test

import (
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/node"
)

// flaw is what is wrong with a toy, and names its protocol.
type flaw string

const (
	sound     flaw = "sound"
	forgetful flaw = "forgetful"
	readOnly  flaw = "read-only"
	forking   flaw = "forking"
	lagging   flaw = "lagging"
	unruly    flaw = "unruly"
	noisy     flaw = "noisy"
	salted    flaw = "salted"
)

func toys() (protocols []protocol.Protocol) {
	for f, log := range map[flaw]record.LogKind{
		sound: record.OwnLog, forking: record.OwnLog, lagging: record.OwnLog,
		forgetful: record.NoLog, readOnly: record.NoLog, unruly: record.NoLog, noisy: record.NoLog, salted: record.NoLog,
	} {
		protocols = append(protocols, protocol.Protocol{
			Name: string(f), CrashOnly: true, Log: log, Workloads: []string{"register"},
			Node: func(env node.Env) node.Node { return &toy{env: env, flaw: f} },
		})
	}
	return protocols
}

// toy serves from its first node alone, which tells the others of its latest entry now and then. It does without package store.
type toy struct {
	env  node.Env
	flaw flaw
	// height counts the writes, and reported is the last entry that was reported in this life.
	height, reported uint64
}

const (
	values node.Table = 16 + iota
	replies
	heights
)

func (t *toy) Step(in node.Event, out *node.Effects) {
	switch {
	case t.env.Self != 0 && in.Kind == node.Message && !in.From.IsClient():
		t.follow(in.Data, out)
	case t.env.Self != 0:
	case in.Kind == node.Message && in.From.IsClient():
		t.serve(in, out)
	case in.Kind == node.Start:
		t.height = uint64(t.number(heights.Key(0)))
		fallthrough
	case in.Kind == node.Timeout:
		t.announce(out)
	}
}

func (t *toy) number(key node.Key) (n int64) {
	_, _ = fmt.Sscan(string(t.env.Disk.Read(key)), &n) // An absent key holds 0.
	return n
}

func (t *toy) serve(in node.Event, out *node.Effects) {
	c, err := command.Decode(in.Data)
	if err != nil || t.flaw == readOnly && c.Op.Kind != plan.Read && in.Now > t.env.Plan.Duration.Std() {
		return
	}
	if last, err := command.DecodeReply(t.env.Disk.Read(replies.Key(uint64(c.Client)))); err == nil && last.Seq >= c.Seq {
		out.Send(c.Client, last.Encode())
		return
	}
	key, reply := values.Key(uint64(c.Op.Key)), command.Reply{Seq: c.Seq, Result: record.Result{Outcome: record.OK}}
	switch held := t.number(key); {
	case c.Op.Kind == plan.Read && held != 0:
		reply.Result.Values = []int64{held}
	case c.Op.Kind == plan.CAS && held != c.Op.Old:
		reply.Result.Outcome = record.Failed
	case c.Op.Kind != plan.Read && (t.flaw != forgetful || c.Seq%5 > 0):
		t.height++
		out.Write(key, fmt.Append(nil, c.Op.Value))
		out.Write(heights.Key(0), fmt.Append(nil, t.height))
	}
	out.Write(replies.Key(uint64(c.Client)), reply.Encode())
	out.Send(c.Client, reply.Encode())
	if t.flaw == noisy && c.Seq == 1 {
		fmt.Println("printed")
		log.Print("logged")
	}
}

func (t *toy) announce(out *node.Effects) {
	const interval = 50 * time.Millisecond
	peers := plan.FirstN(t.env.Plan.Members()).IDs()[1:]
	if t.flaw == unruly {
		set := map[plan.ID]bool{}
		for _, id := range peers {
			set[id] = true
		}
		peers = slices.Collect(maps.Keys(set))
	}
	if t.flaw == salted {
		out.Write(heights.Key(1), fmt.Append(nil, os.Getpid()))
	}
	for _, id := range peers {
		out.Send(id, fmt.Append(nil, t.height))
	}
	t.follow(fmt.Append(nil, t.height), out)
	out.SetTimer(0, interval)
}

func (t *toy) follow(announcement []byte, out *node.Effects) {
	var height uint64
	if _, err := fmt.Sscan(string(announcement), &height); err != nil || height <= t.reported || t.flaw == lagging && t.env.Self == 2 {
		return
	}
	if t.reported = height; t.flaw == forking {
		announcement = fmt.Append(nil, t.env.Self)
	}
	out.Decide(record.Entry{Height: height, Batch: announcement})
}

func (t *toy) String() string { return fmt.Sprint("height ", t.height) }
