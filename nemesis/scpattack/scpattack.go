// Package scpattack holds the Byzantine behaviours that understand SCP's statements.
// Each also lies on a timer, so that it takes effect even if nobody listens to its node.
//
// It is no part of the Go API.
package scpattack

import (
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/nemesis/byzantine"
)

// Steer is the attack that answers each victim with what moves it on.
const Steer plan.FaultKind = "steer"

// All returns the attacks by name.
func All() map[plan.FaultKind]byzantine.Attack {
	return map[plan.FaultKind]byzantine.Attack{
		byzantine.Equivocate: equivocate,
		byzantine.Mutate:     mutate,
		"split-trust":        splitTrust,
		"false-accept":       falseAccept,
		"counter-jump":       counterJump,
		"flood-nominees":     floodNominees,
		Steer:                steer,
	}
}
