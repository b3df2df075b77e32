// Package harness is the life cycle of a run: it checks a plan, drives it on a
// runtime, and has the checkers judge the record.
package harness

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/sig"
	"github.com/faultline/faultline/internal/suggest"
	"github.com/faultline/faultline/nemesis/byzantine"
	"github.com/faultline/faultline/workloads"
)

// Harness runs plans of the protocols that it knows.
type Harness struct {
	Protocols protocol.List
	// Build names the commit of this program, for records.
	Build string
}

// Validate returns the first reason for which the plan cannot run.
func (h *Harness) Validate(p *plan.Plan) error {
	proto, err := h.Protocols.Find(p.Protocol)
	if err = cmp.Or(err, p.Validate()); err != nil {
		return err
	}
	if err := cmp.Or(proto.Subject().Validate(p), workloads.Validate(p)); err != nil {
		return err
	}
	if p.Expect != "" {
		var names []string
		for _, c := range checkers(proto, Scrutiny{}) {
			names = append(names, c.Name)
		}
		if !slices.Contains(names, p.Expect) {
			return fmt.Errorf("expect: %w", suggest.Unknown("checker", p.Expect, names))
		}
	}
	_, err = proto.Prepare(p)
	return err
}

// Program is the node.Program that runtimes get.
func (h *Harness) Program(p *plan.Plan, crypto plan.Crypto) (*node.Cast, error) {
	proto, err := h.Protocols.Find(p.Protocol)
	if err != nil {
		return nil, err
	}
	honest, err := proto.Prepare(p)
	if err != nil {
		return nil, err
	}
	cast := &node.Cast{Keys: sig.NewDirectory(p, crypto), Round: proto.Rounds(p)}
	if proto.Register != nil {
		proto.Register(p, cast.Keys)
	}
	cast.Make = func(env node.Env) node.Node {
		if env.Self.IsClient() {
			return workloads.NewClient(env)
		}
		return byzantine.Wrap(env, honest, proto.Attacks)
	}
	return cast, nil
}
