package node

import "github.com/faultline/faultline/harness/plan"

// PerMember returns what f gives for each member, in the order of their IDs, as for a library's list of validators.
func PerMember[T any](env Env, f func(plan.ID) T) []T {
	list := make([]T, env.Plan.Members())
	for id := range list {
		list[id] = f(plan.ID(id))
	}
	return list
}
