// Hotstuffkauri tests the Kauri of github.com/relab/hotstuff in containers, over its own gRPC backend and with its own signatures.
package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/cli"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/server"
	"github.com/faultline/faultline/nemesis"
)

const peerPort, clientPort = 7000, 7001

//go:embed *.toml
var scenarios embed.FS

var relabKauri = protocol.Protocol{
	Name: "hotstuffkauri", Tolerates: protocol.ByzantineFaults, Scenarios: scenarios,
	Settings: map[string][]string{"rules": {"chainedhotstuff", "simplehotstuff", "fasthotstuff"}, "fanout": {"2", "3"}},
	Server: &server.Server{
		Main: runReplica, Args: arguments, Ports: []int{clientPort}, Log: blocks, Gapless: true,
		// A replica that a twin's partition separates from the root serves no read.
		Ready: func(ctx context.Context, at server.Endpoint) error {
			_, err := blocks(ctx, at, 1)
			return err
		},
		Connect: func(_ context.Context, at server.Endpoint) (server.Client, error) { return client(at), nil },
	},
}

func main() { os.Exit(cli.Main(relabKauri)) }

// config is what one replica is told.
type config struct {
	ID, Fanout int
	Rules      string
	// Hosts holds the addresses of each member's copies, in the order in which to try them.
	Hosts [][]string
}

// arguments puts a twin first where the plan has it on this node's side, since the library keeps one connection to each member.
func arguments(self server.Member, all []server.Member) []string {
	c := config{ID: int(self.ID), Fanout: plan.Setting(self.Setting("fanout")).Int(), Rules: self.Setting("rules")}
	for _, m := range all {
		hosts := []string{m.IP.String()}
		for _, twin := range m.Twins {
			hosts = append(hosts, twin.IP.String())
			if onOneSide(self.Plan, self.Instance, twin.Instance) {
				slices.Reverse(hosts)
			}
		}
		c.Hosts = append(c.Hosts, hosts)
	}
	text, _ := json.Marshal(c) // It holds only numbers and strings.
	return []string{string(text)}
}

func onOneSide(p *plan.Plan, a, b string) bool {
	holdsBoth := func(group []string) bool { return slices.Contains(group, a) && slices.Contains(group, b) }
	return slices.ContainsFunc(p.Faults, func(f plan.Fault) bool { return f.Kind == nemesis.Twin && slices.ContainsFunc(f.Groups, holdsBoth) })
}

// request is an operation, with an ID that keeps it from taking effect twice.
type request struct {
	ID string
	Op plan.Op
}

var httpClient = http.Client{Timeout: 10 * time.Second}

func post[Q, R any](ctx context.Context, address, path string, question Q) (reply R, err error) {
	body, err := json.Marshal(question)
	if err != nil {
		return reply, err
	}
	call, err := http.NewRequestWithContext(ctx, http.MethodPost, fmt.Sprint("http://", address, path), bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	response, err := httpClient.Do(call)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&reply)
	return reply, err
}

type client server.Endpoint

func (client) Close() error { return nil }

func (c client) Do(ctx context.Context, op plan.Op) (record.Result, error) {
	held, err := post[request, int64](ctx, c.Addresses[clientPort], "/do", request{rand.Text(), op})
	switch {
	case err != nil:
		return record.Result{}, err
	case op.Kind == plan.Read && held != 0:
		return record.Result{Outcome: record.OK, Values: []int64{held}}, nil
	case op.Kind == plan.CAS && held != op.Old:
		return record.Result{Outcome: record.Failed}, nil
	}
	return record.Result{Outcome: record.OK}, nil
}

func blocks(ctx context.Context, at server.Endpoint, from uint64) (entries []record.Entry, err error) {
	committed, err := post[uint64, []committedBlock](ctx, at.Addresses[clientPort], "/blocks", from)
	for i, b := range committed {
		entry := record.Entry{Height: from + uint64(i), Batch: []byte(b.Batch)}
		copy(entry.ID[:], b.Hash[:])
		copy(entry.Parent[:], b.Parent[:])
		entries = append(entries, entry)
	}
	return entries, err
}
