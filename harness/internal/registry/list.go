// Package registry holds the protocols of a program, checked and with their defaults filled in.
package registry

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/internal/suggest"
	"github.com/faultline/faultline/workloads"
)

// List holds the protocols that a program can run.
type List []Entry

// New refuses a description that its author must mend.
func New(protocols ...protocol.Protocol) (List, error) {
	if len(protocols) == 0 {
		return nil, errors.New("this program registers no protocol")
	}
	var l List
	for _, p := range protocols {
		if slices.Contains(l.Names(), p.Name) {
			return nil, fmt.Errorf("two protocols are named %q", p.Name)
		}
		if err := validate(&p); err != nil {
			return nil, fmt.Errorf("protocol %q: %w", p.Name, err)
		}
		l = append(l, Entry{withDefaults(p)})
	}
	return l, nil
}

// Names lists the protocols' names.
func (l List) Names() []string {
	names := make([]string, len(l))
	for i := range l {
		names[i] = l[i].Name
	}
	return names
}

// StepFunctions names the protocols that can be simulated.
func (l List) StepFunctions() []string {
	return slices.DeleteFunc(slices.Clone(l), func(e Entry) bool { return e.Server != nil }).Names()
}

// Find returns the protocol with that name.
func (l List) Find(name string) (*Entry, error) {
	for i := range l {
		if l[i].Name == name {
			return &l[i], nil
		}
	}
	return nil, suggest.Unknown("protocol", name, l.Names())
}

var plainName = regexp.MustCompile(`^[a-z][a-z0-9_-]*$`)

func validate(p *protocol.Protocol) error {
	ways := slices.DeleteFunc([]bool{p.Node != nil, p.Prepare != nil, p.Server != nil}, func(given bool) bool { return !given })
	switch {
	case !plainName.MatchString(p.Name):
		return errors.New("its Name must be a small letter followed by small letters, digits, - and _")
	case len(ways) != 1:
		return errors.New("it needs exactly one of Node, Prepare and Server")
	case !slices.Contains([]record.LogKind{record.StoreLog, record.OwnLog, record.NoLog}, p.Log):
		return fmt.Errorf("its Log is %q; it must be record.StoreLog, record.OwnLog or record.NoLog", p.Log)
	}
	for _, name := range p.Workloads {
		if !slices.Contains(workloads.Names(), name) {
			return suggest.Unknown("workload", name, workloads.Names())
		}
	}
	for _, name := range slices.Concat(p.Roles, p.Rare) {
		if !slices.Contains(p.Points, name) {
			return fmt.Errorf("%q is among its Roles or Rare, so it must be among its Points", name)
		}
	}
	for _, c := range p.Checkers {
		if c.Name == "" || c.Check == nil {
			return errors.New("each of its Checkers needs a Name and a Check")
		}
	}
	if p.Server != nil {
		return p.Server.Validate()
	}
	return nil
}

func withDefaults(p protocol.Protocol) protocol.Protocol {
	if p.Server != nil {
		if p.CrashOnly, p.Log = true, record.NoLog; p.Server.HasLog() {
			p.Log = record.OwnLog
		}
		if len(p.Workloads) == 0 {
			p.Workloads = []string{workloads.Register}
		}
	}
	if maker := p.Node; p.Prepare == nil {
		p.Prepare = func(run *plan.Plan) (node.Maker, error) { return maker, refuseSettings(run) }
	}
	if p.Complete == nil {
		p.Complete = func(*plan.Plan) error { return nil }
	}
	if p.Describe == nil {
		p.Describe = func(_ *plan.Plan, message []byte) string { return fmt.Sprintf("%#.300q", message) }
	}
	if p.ProgressBound == nil {
		p.ProgressBound = func(*plan.Plan, time.Duration) time.Duration { return 30 * time.Second }
	}
	if p.Twins.Stage == nil {
		p.Twins.Stage = func(*plan.Plan, []string, *rand.Rand) time.Duration { return 250 * time.Millisecond }
	}
	return p
}

func refuseSettings(p *plan.Plan) error {
	if len(p.Settings) > 0 || slices.ContainsFunc(p.Nodes, func(n plan.Node) bool { return len(n.Settings) > 0 }) {
		return fmt.Errorf("%s takes no settings", p.Protocol)
	}
	return nil
}
