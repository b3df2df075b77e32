package topology

import (
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/plural"
)

// warnings says why stellar-core would not start with the set, which is the explicit one as written, or else the generated one.
func (c *config) warnings(set, generated plan.QuorumSet, members []configValidator) []string {
	leastThreshold := byzantineThreshold(entries(set))
	if c.quorumSet == nil && len(set.Inner) == 0 && len(groupByDomain(members)) == 1 {
		// Validators of one operator are expected to crash, not to lie.
		leastThreshold = entries(set)/2 + 1
	}
	failureSafety := int(c.failureSafety)
	if failureSafety == automatic {
		failureSafety = entries(set) - leastThreshold
	}

	reasons := c.memberProblems(members)
	blocking := fewestToBlock(set, nil)
	if failureSafety >= blocking {
		reasons = append(reasons, fmt.Sprintf("FAILURE_SAFETY is %d, but the quorum set is blocked by %s", failureSafety, plural.Of(blocking, "failure")))
	}
	const maxValidators = 1000
	if len(set.Everyone()) > maxValidators {
		reasons = append(reasons, "the quorum set has more than "+plural.Of(maxValidators, "validator"))
	}
	if !c.unsafeQuorum {
		reasons = append(reasons, c.unsafeProblems(set, generated, leastThreshold, failureSafety)...)
	}
	for i := range reasons {
		reasons[i] = "stellar-core will not start: " + reasons[i]
	}
	return reasons
}

func (c *config) memberProblems(members []configValidator) (reasons []string) {
	if c.isTemplate() {
		reasons = append(reasons, "a validator needs a NODE_HOME_DOMAIN that is in [[HOME_DOMAINS]]")
	}
	if c.isValidator && c.quorumSet == nil && allLow(members) {
		reasons = append(reasons, "a validator needs some QUALITY above LOW")
	}
	at := slices.IndexFunc(c.validators, func(v configValidator) bool { return v.quality >= high && !v.hasArchive })
	if at >= 0 && !c.skipQualityChecks {
		v := c.validators[at]
		reasons = append(reasons, fmt.Sprintf("%s has QUALITY %s, and so needs a HISTORY", plainName(v.name), v.quality))
	}
	return reasons
}

// unsafeProblems are those that UNSAFE_QUORUM lifts.
func (c *config) unsafeProblems(set, generated plan.QuorumSet, leastThreshold, failureSafety int) (reasons []string) {
	add := func(format string, args ...any) {
		reasons = append(reasons, fmt.Sprintf(format, args...)+" unless UNSAFE_QUORUM=true")
	}
	if set.Threshold < leastThreshold {
		add("the threshold is %d of %d, and must be at least %d", set.Threshold, entries(set), leastThreshold)
	}
	inner := innerBelowMajority(set)
	if inner != nil {
		add("an inner set needs %d of %d, and must need a majority", inner.Threshold, entries(*inner))
	}
	if failureSafety == 0 && c.failureSafety == automatic {
		add("with %s at the top FAILURE_SAFETY comes to 0, which is refused", plural.Of(entries(set), "entry"))
	} else if failureSafety == 0 {
		add("FAILURE_SAFETY is 0, which is refused")
	}
	if c.quorumSet != nil && len(c.validators) > 0 && canonicalText(set) != canonicalText(generated) {
		add("[QUORUM_SET] differs from the set that [[VALIDATORS]] gives, which is refused")
	}
	archives := map[string]bool{}
	for _, v := range c.validators {
		archives[v.key] = v.hasArchive
	}
	if c.quorumSet == nil && fewestToBlock(set, archives) > 0 {
		add("the quorum set can be met with no validator that has a HISTORY, which is refused")
	}
	return reasons
}

// fewestToBlock counts the validators that must fail, beyond those that have, before the set cannot be met.
func fewestToBlock(set plan.QuorumSet, failed map[string]bool) (fewest int) {
	var costs []int
	for _, key := range set.Nodes {
		if failed[key] {
			costs = append(costs, 0)
		} else {
			costs = append(costs, 1)
		}
	}
	for _, inner := range set.Inner {
		costs = append(costs, fewestToBlock(inner, failed))
	}
	slices.Sort(costs)
	for _, cost := range costs[:len(costs)-set.Threshold+1] {
		fewest += cost
	}
	return fewest
}

func innerBelowMajority(set plan.QuorumSet) *plan.QuorumSet {
	for _, inner := range set.Inner {
		if 2*inner.Threshold <= entries(inner) {
			return &inner
		}
		deeper := innerBelowMajority(inner)
		if deeper != nil {
			return deeper
		}
	}
	return nil
}
