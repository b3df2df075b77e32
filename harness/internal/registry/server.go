package registry

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/operator"
	"github.com/faultline/faultline/impl/server"
	"github.com/faultline/faultline/workloads/register"
)

// setUpServer fills in the parts of a protocol that follow from its Server.
func setUpServer(p *protocol.Protocol) error {
	p.Tolerates = cmp.Or(p.Tolerates, protocol.CrashFaults)
	p.Log = record.NoLog
	if p.Server.HasLog() {
		p.Log = record.OwnLog
	}
	if len(p.Workloads) == 0 {
		p.Workloads = []string{register.Name}
	}
	if p.Server.Leader != nil && !slices.Contains(p.Roles, operator.Leader) {
		p.Points = append(slices.Clip(p.Points), operator.Leader)
		p.Roles = append(slices.Clip(p.Roles), operator.Leader)
	}
	return cmp.Or(p.Server.Validate(), validateOperator(p))
}

// validateOperator demands the functions that carry out each request, and that show its effect.
func validateOperator(p *protocol.Protocol) error {
	for _, verb := range p.Operator {
		isLocal := verb == operator.Snapshot || verb == operator.Compact
		switch {
		case p.Server.Operate == nil:
			return fmt.Errorf("its Operator has %s, so its Server needs Operate", verb)
		case !isLocal && p.Server.Leader == nil:
			return fmt.Errorf("its Operator has %s, so its Server needs Leader", verb)
		case !isLocal && verb != operator.Transfer && p.Server.Configuration == nil:
			return fmt.Errorf("its Operator has %s, so its Server needs Configuration", verb)
		}
	}
	return nil
}

// ServerWithMain returns the named protocol's server, which must be a function of this program.
func (l List) ServerWithMain(name string) (*server.Server, error) {
	proto, err := l.Find(name)
	if err == nil && proto.Server != nil && proto.Server.Main != nil {
		return proto.Server, nil
	}
	return nil, fmt.Errorf("in a container this program registers no Server with a Main as %q; it must do so without any file or variable of your machine", name)
}

// Variables names the environment variables on which the system's runs depend.
func (p *Entry) Variables() []string {
	if p.Server == nil {
		return nil
	}
	return p.Server.Variables
}

// FatalLines lists the patterns of the log lines that count as a crash.
func (p *Entry) FatalLines() []*regexp.Regexp {
	if p.Server == nil {
		return nil
	}
	return p.Server.FatalPatterns()
}
