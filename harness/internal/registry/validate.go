package registry

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/record"
)

var plainName = regexp.MustCompile(`^[a-z][a-z0-9_-]*$`)

// validate checks the fields that all kinds of system share.
func validate(p *protocol.Protocol) error {
	switch {
	case !plainName.MatchString(p.Name):
		return errors.New("its Name must be a lower-case letter followed by lower-case letters, digits, - and _")
	case !slices.Contains([]protocol.Tolerance{"", protocol.CrashFaults, protocol.ByzantineFaults}, p.Tolerates):
		return fmt.Errorf("its Tolerates is %q; it must be protocol.CrashFaults or protocol.ByzantineFaults", p.Tolerates)
	case p.CrashOnly && p.Tolerates == protocol.ByzantineFaults:
		return errors.New("it is CrashOnly, so it cannot tolerate ByzantineFaults")
	case !slices.Contains([]record.LogKind{record.StoreLog, record.LibraryLog, record.OwnLog, record.NoLog}, p.Log):
		return fmt.Errorf("its Log is %q; it must be record.StoreLog, record.LibraryLog, record.OwnLog or record.NoLog", p.Log)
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
	for _, flag := range p.Flags {
		if !plainName.MatchString(flag.Name) {
			return fmt.Errorf("its flag %q must be a lower-case letter followed by lower-case letters, digits, - and _", flag.Name)
		}
	}
	return validateWorkloads(p)
}
