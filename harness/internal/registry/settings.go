package registry

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/internal/suggest"
)

// addSettings gives the protocol a Complete and a Vary for its Settings, which also call its own.
func addSettings(p *protocol.Protocol) error {
	own := *p
	keys := slices.Sorted(maps.Keys(own.Settings))
	for _, key := range keys {
		if len(own.Settings[key]) == 0 {
			return fmt.Errorf("it has no default for the setting %q", key)
		}
	}
	if own.Complete == nil {
		own.Complete = func(run *plan.Plan) error { return refuseOtherSettings(run, keys) }
	}
	fill := func(run *plan.Plan, choose func(values []string) string) {
		if run.Settings == nil {
			run.Settings = plan.Settings{}
		}
		for _, key := range keys {
			run.Settings[key] = cmp.Or(run.Settings[key], plan.Setting(choose(own.Settings[key])))
		}
	}
	p.Complete = func(run *plan.Plan) error {
		fill(run, func(values []string) string { return values[0] })
		err := own.Complete(run)
		for _, key := range keys {
			err = cmp.Or(err, checkSetting(run.Settings, key, own.Settings[key]))
			for _, n := range run.Nodes {
				err = cmp.Or(err, checkSetting(n.Settings, key, own.Settings[key]))
			}
		}
		return err
	}
	p.Vary = func(run *plan.Plan, chance *rand.Rand) {
		if own.Vary != nil {
			own.Vary(run, chance)
		}
		fill(run, func(values []string) string { return values[chance.IntN(len(values))] })
	}
	return nil
}

func refuseOtherSettings(run *plan.Plan, known []string) error {
	given := slices.Sorted(maps.Keys(run.Settings))
	for _, n := range run.Nodes {
		given = append(given, slices.Sorted(maps.Keys(n.Settings))...)
	}
	for _, key := range given {
		if !slices.Contains(known, key) {
			return suggest.Unknown("setting", key, known)
		}
	}
	return nil
}

// checkSetting requires a value of the same type as the listed ones, and no less than the least of them.
func checkSetting(settings plan.Settings, key string, listed []string) error {
	given := settings[key]
	if given == "" || slices.Contains(listed, string(given)) {
		return nil
	}
	r := plan.Settings{key: given}.Reader()
	numbers, areNumbers := parseAll(listed, strconv.Atoi)
	durations, areDurations := parseAll(listed, time.ParseDuration)
	_, areBooleans := parseAll(listed, strconv.ParseBool)
	switch {
	case areNumbers:
		r.Int(key, 0, slices.Min(numbers), math.MaxInt32)
	case areDurations:
		r.Duration(key, 0, slices.Min(durations), plan.MaxDuration.Std())
	case areBooleans && given != "true" && given != "false":
		r.Reject(key, "true or false")
	default:
		return nil
	}
	return r.Finish()
}

// CheckSpelling refuses a setting that the protocol does not have, and a value that looks like a typo of one under Settings.
// What else Complete refuses may depend on the plan.
func (p *Entry) CheckSpelling(key, value string) error {
	given := plan.Settings{key: plan.Setting(value)}
	listed := p.Settings[key]
	if listed == nil {
		trial := &plan.Plan{Protocol: p.Name, Settings: given, Nodes: []plan.Node{{Name: "n1"}, {Name: "n2"}, {Name: "n3"}, {Name: "n4"}}}
		trial.Quorum = plan.ByzantineQuorum(trial.Names(plan.FirstN(len(trial.Nodes))))
		var unknown *suggest.UnknownError
		if errors.As(p.Complete(trial), &unknown) && unknown.Name == key {
			return unknown
		}
		return nil
	}
	isWord := !strings.ContainsAny(value, "0123456789")
	if isWord && !slices.Contains(listed, value) && suggest.Nearest(value, listed) != "" {
		return suggest.Unknown("value of "+key, value, listed)
	}
	return checkSetting(given, key, listed)
}

func parseAll[T any](texts []string, parse func(string) (T, error)) (values []T, ok bool) {
	for _, text := range texts {
		value, err := parse(text)
		if err != nil {
			return nil, false
		}
		values = append(values, value)
	}
	return values, true
}
