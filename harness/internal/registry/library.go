package registry

import (
	"fmt"
	"slices"

	"github.com/faultline/faultline/harness/internal/shell"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/impl/library"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/internal/bubble"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/messages"
)

// libraryTactics aims crashes only at a sync that follows another, since ordinary crashes already hit single syncs.
var libraryTactics = []nemesis.Tactic{nemesis.RepeatedCrashes(library.Points()[1:])}

// setUpLibrary makes the library a step function, and shows the protocol's hooks only the bytes that it sent.
func setUpLibrary(p *protocol.Protocol) error {
	own := *p
	p.Node = p.Library.Node
	p.NeedsOverlay = true
	p.Points = slices.Concat(p.Points, library.Points())
	describe := own.Describe
	if describe == nil {
		describe = quoteMessage
	}
	if own.Messages != nil {
		p.Messages = messages.Unwrapped(own.Messages, library.Payload)
		codec, err := own.Messages.Codec()
		if err == nil && own.Describe == nil {
			describe = func(_ *plan.Plan, message []byte) string { return codec.Describe(message) }
		}
	}
	p.Describe = func(run *plan.Plan, message []byte) string {
		return library.Describe(message, func(payload []byte) string { return describe(run, payload) })
	}
	if own.Rounds != nil {
		p.Rounds = func(run *plan.Plan) node.Rounds {
			roundOf := own.Rounds(run)
			return func(message []byte) (uint64, bool) { return roundOf(library.Payload(message)) }
		}
	}
	return nil
}

// CrashOnlyLibrary reports whether the system is a library that tolerates only crashes. Its runs cost more than
// a step function's and none is spent on Byzantine nodes, so its swarm favours small clusters and repeated crashes.
func (p *Entry) CrashOnlyLibrary() bool { return p.Library != nil && p.CrashOnly }

func (p *Entry) lacksOverlay() bool { return p.NeedsOverlay && !bubble.Repeats() }

// OverlayNote warns of a system whose runs this program cannot repeat. For any other it is empty.
func (p *Entry) OverlayNote() string {
	if !p.lacksOverlay() {
		return ""
	}
	return fmt.Sprintf("A run of %s may not repeat, and cannot be replayed, since this program was built without %s.", p.Name, shell.OverlayFlag)
}

// unnoticedFaults holds the clock jump for a library, since package synctest cannot move the wall clock alone.
func (p *Entry) unnoticedFaults() []plan.FaultKind {
	if p.Library == nil || !p.lacksOverlay() {
		return nil
	}
	return []plan.FaultKind{nemesis.ClockJump}
}
