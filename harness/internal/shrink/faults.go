package shrink

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/faultline/faultline/harness/internal/planedit"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/nemesis"
)

func (s *shrinking) dropFaults() {
	s.removeChunks(func(p *plan.Plan) int { return len(p.Faults) },
		func(p *plan.Plan, from, to int) { p.Faults = slices.Delete(p.Faults, from, to) })
}

// dropExpectations removes claims that the other passes would make false.
func (s *shrinking) dropExpectations() {
	s.try(func(p *plan.Plan) {
		for i := range p.Faults {
			p.Faults[i].Expect = ""
		}
	})
}

// pinFaults replaces what the run was left to decide with what it did decide.
func (s *shrinking) pinFaults() {
	pinBoth := func(p *plan.Plan, i int) {
		pinTargets(p, &p.Faults[i], &s.outcome.Faults[i])
		pinStart(&p.Faults[i], &s.outcome.Faults[i])
	}
	s.try(func(p *plan.Plan) {
		for i := range p.Faults {
			pinBoth(p, i)
		}
	})
	for i := range s.best.Faults {
		s.try(func(p *plan.Plan) { pinBoth(p, i) }, func(p *plan.Plan) {
			actual := &s.outcome.Faults[i]
			if actual.Moved == nil {
				pinTargets(p, &p.Faults[i], actual)
			}
		})
	}
}

// pinTargets aims the fault at the nodes that it hit in the end.
func pinTargets(p *plan.Plan, f *plan.Fault, actual *record.Fault) {
	isRole := func(name string) bool {
		_, isNode := p.Find(name)
		return !isNode && name != nemesis.RoleAll
	}
	if actual.Moved != nil {
		*f, _ = planedit.RenamedFault(*f, planedit.Renamer(func(name string) string {
			id, isNode := p.Find(name)
			if isNode {
				return p.Name(actual.Moved[id])
			}
			return name
		}))
	}
	f.Insist = false
	if actual.Targets.Len() > 0 && (f.Point != "" || slices.ContainsFunc(f.Target, isRole)) {
		f.Target = p.Names(actual.Targets)
	}
}

func pinStart(f *plan.Fault, actual *record.Fault) {
	// A crash's point is what it is about, and no time can stand for it.
	if actual.Started && f.Point == "" {
		f.At = max(f.At, plan.Duration(actual.Start))
		f.When = ""
		f.Deadline = 0
	}
}

// simplifyFaults clears each key that a fault can do without, and shortens its lists.
func (s *shrinking) simplifyFaults() {
	for i := range s.best.Faults {
		var edits []func(*plan.Plan)
		for _, simplify := range []func(*plan.Fault){
			func(f *plan.Fault) { f.Permanent = false },
			func(f *plan.Fault) { f.At = 0 },
			func(f *plan.Fault) { f.For = 0 },
			func(f *plan.Fault) { f.UntilBackAt = "" },
			func(f *plan.Fault) { f.Jitter = 0 },
			func(f *plan.Fault) { f.Keep = 0 },
			func(f *plan.Fault) {
				if len(f.Target) > 0 {
					f.Groups = nil
				}
			},
			func(f *plan.Fault) {
				if f.Kind == nemesis.Flap && len(f.Splits) == 0 {
					f.Kind = nemesis.Partition
					f.Every = 0
				}
			},
		} {
			edits = append(edits, func(p *plan.Plan) { simplify(&p.Faults[i]) })
		}
		s.try(edits...)
		s.simplifyParams(i)
		s.dropNames(func(p *plan.Plan) *[]string { return (*[]string)(&p.Faults[i].Target) })
		s.dropNames(func(p *plan.Plan) *[]string { return &p.Faults[i].Links })
		s.dropNames(func(p *plan.Plan) *[]string { return &p.Faults[i].Splits })
	}
}

// simplifyParams drops each parameter that the fault can do without, and halves those that are numbers or times.
func (s *shrinking) simplifyParams(fault int) {
	for _, name := range slices.Sorted(maps.Keys(s.best.Faults[fault].Params)) {
		edit := func(change func(plan.Settings)) func(*plan.Plan) {
			return func(p *plan.Plan) {
				f := &p.Faults[fault]
				f.Params = maps.Clone(f.Params)
				change(f.Params)
			}
		}
		s.try(edit(func(params plan.Settings) { delete(params, name) }))
		halve := edit(func(params plan.Settings) { params[name] = halved(params[name]) })
		for s.best.Faults[fault].Params[name] != "" {
			before := s.best
			s.try(halve)
			if s.best == before {
				break
			}
		}
	}
}

// halved leaves a value that is neither a whole number nor a time as it is.
func halved(value plan.Setting) plan.Setting {
	n, err := strconv.Atoi(string(value))
	if err == nil {
		return plan.Setting(strconv.Itoa(n / 2))
	}
	d, err := time.ParseDuration(string(value))
	if err == nil {
		return plan.Setting((d / 2).Truncate(time.Millisecond).String())
	}
	return value
}

// dropNames never empties the list, since a fault with no target hits every node.
func (s *shrinking) dropNames(list func(*plan.Plan) *[]string) {
	s.removeChunks(func(p *plan.Plan) int { return len(*list(p)) }, func(p *plan.Plan, from, to int) {
		names := list(p)
		if to-from < len(*names) {
			*names = slices.Concat((*names)[:from], (*names)[to:])
		}
	})
}
