package builtin_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/faultline/faultline/checker/kauricheck"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/testbed"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/kauri"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/sig"
)

// tampering makes a sound run look like that of replicas with a bug.
type tampering func(*record.Record)

type eventFilter func(record.Event) bool

func without(filters ...eventFilter) tampering {
	return func(rec *record.Record) {
		for _, matches := range filters {
			rec.Trace = slices.DeleteFunc(rec.Trace, matches)
		}
	}
}

func kauriMessages(event record.Kind, kind message.Kind) eventFilter {
	return func(e record.Event) bool {
		return e.Kind == event && !e.Actor.IsClient() && !e.Peer.IsClient() && len(e.Data) > 0 && message.Kind(e.Data[0]) == kind
	}
}

func sent(kind message.Kind) eventFilter { return kauriMessages(record.Send, kind) }

func points(name string) eventFilter {
	return func(e record.Event) bool { return e.Kind == record.Point && string(e.Data) == name && e.Num > 1 }
}

func changing(matches eventFilter, change func(*record.Event)) tampering {
	return func(rec *record.Record) {
		for i := range rec.Trace {
			if matches(rec.Trace[i]) {
				change(&rec.Trace[i])
			}
		}
	}
}

func blank(e *record.Event) { e.Data = nil }

func setting(key string, value plan.Setting) tampering {
	return func(rec *record.Record) { rec.Plan.Settings[key] = value }
}

// repeatCommands gives each leader's block the commands of its parent.
func repeatCommands(rec *record.Record) {
	keys := sig.NewDirectory(rec.Plan, rec.Crypto)
	payloads := map[record.Hash][]byte{}
	changing(sent(message.ProposalKind), func(e *record.Event) {
		m, _ := message.Decode(e.Data)
		p, isProposal := m.(message.Proposal)
		if !isProposal || !rec.Honest(e.Actor) {
			return
		}
		draft := *p.Block
		payloads[draft.Hash] = draft.Payload
		if len(payloads[draft.Parent]) > 0 {
			draft.Payload = payloads[draft.Parent]
			signer := message.Signer{Cluster: message.ClusterOf(rec.Plan), Keys: keys.Keyring(e.Actor)}
			e.Data = message.Proposal{Block: draft.Seal(signer.Propose), TC: p.TC}.Encode()
		}
	})(rec)
}

func tampered(rec *record.Record, tamper tampering) *record.Record {
	p := *rec.Plan
	p.Settings = maps.Clone(p.Settings)
	changed := &record.Record{Header: rec.Header, Plan: &p, Trace: slices.Clone(rec.Trace)}
	tamper(changed)
	return testbed.Must(changed, changed.Index())
}

func TestKauriRulesSeeEachNeglectedDuty(t *testing.T) {
	isRequest := func(e record.Event) bool { return e.Kind == record.Receive && e.Peer.IsClient() }
	// Each key is a part of the finding's summary.
	unseen := map[string]tampering{
		"did not send the block":        without(sent(message.ProposalKind)),
		"did not pass its votes":        without(sent(message.VotesKind)),
		"by the deadline":               setting("child_wait", "100us"),
		"before its children had":       setting("child_wait", "1h"),
		"its timeout of view":           without(sent(message.TimeoutKind)),
		"did not tell the leader":       without(sent(message.NewViewKind)),
		"answer the stale timeout":      without(sent(message.UpdateKind)),
		"did not ask in time":           without(sent(message.FetchKind)),
		"the blocks that it asked for":  without(sent(message.BlocksKind)),
		"for blocks again":              changing(sent(message.FetchKind), func(e *record.Event) { e.Peer = 0 }),
		"did not vote for":              without(points(kauri.PointVote)),
		"did not commit":                without(points(kauri.PointCommit)),
		"made no QC":                    without(points(kauri.PointQC)),
		"did not open view":             without(points(kauri.PointPropose)),
		"proposed no block after":       setting("idle_interval", "100us"),
		"a command that its parent":     repeatCommands,
		"had reported their highest":    changing(kauriMessages(record.Receive, message.NewViewKind), blank),
		"a certificate that opens view": without(points(kauri.PointView)),
		"had the timeouts of a quorum":  without(points(kauri.PointView)),
		"had no timer left":             setting("view_timeout", "1ms"),
		"others had.":                   without(points(kauri.PointTimeout), sent(message.TimeoutKind)),
		"before its timer was due":      changing(kauriMessages(record.Receive, message.TimeoutKind), blank),
		"though no command had waited":  changing(isRequest, blank),
	}
	for seed := uint64(0); seed < 200 && len(unseen) > 0; seed++ {
		rec := testbed.Simulate(planOf("kauri-swarm", seed, nil))
		maps.DeleteFunc(unseen, func(words string, tamper tampering) bool {
			found := kauricheck.Rules.Violations(tampered(rec, tamper))
			return slices.ContainsFunc(found, func(f finding.Finding) bool { return strings.Contains(f.Summary, words) })
		})
	}
	if len(unseen) > 0 {
		t.Errorf("no finding said %q", slices.Sorted(maps.Keys(unseen)))
	}
}

func TestKauriViewMustNotFailWithoutAFault(t *testing.T) {
	const late = time.Second
	isLateCommit := func(e record.Event) bool { return points(kauri.PointCommit)(e) && e.At > late }
	timesOut := changing(isLateCommit, func(e *record.Event) { e.Data = []byte(kauri.PointTimeout) })
	pause := plan.Fault{Kind: "pause", Target: plan.Names{"n7"}, At: plan.Duration(late / 2)}
	for want, faults := range map[string][]plan.Fault{"needless view change": nil, "": {pause}} {
		rec, _ := mustPass(t, planOf("kauri", 1, scripted(2*late, faults...)))
		f := kauricheck.Reconfiguration.Run(tampered(rec, timesOut))
		if f.Cause != want {
			t.Errorf("under the faults %v, got %q: %s", faults, f.Cause, f.Summary)
		}
	}
}
