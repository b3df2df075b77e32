// F3 tests GossiPBFT, the consensus of Filecoin's fast finality. Each instance
// decides a chain of tipsets, and here each tipset holds one client's command.
package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/filecoin-project/go-f3/gpbft"
	"github.com/filecoin-project/go-f3/sim/signing"

	"github.com/faultline/faultline/harness/cli"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/impl/chain"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/messages"
)

var f3 = protocol.Protocol{
	Name: "f3", Node: chain.Start(start).Node, NeedsOverlay: true,
	Settings: map[string][]string{
		"delta": {"30ms", "20ms", "60ms"}, "delta_growth_percent": {"130", "110", "200"}, "lookahead_rounds": {"0", "1", "5"},
		"rebroadcast": {"50ms", "10ms", "200ms"}, "rebroadcast_growth_percent": {"130", "100", "200"},
		"rebroadcast_jitter_percent": {"10", "0", "100"}, "rebroadcast_max": {"500ms", "200ms"},
		"committee_lookback": {"10", "1", "2"}, "cached_instances": {"10", "1"}, "cached_messages": {"25000", "1", "10"},
		// These are the host's: the time between instances, the longest input, the share of inputs that are on a fork of their own.
		"epoch": {"100ms", "50ms", "200ms"}, "tipsets": {"99", "1", "2"}, "forks_percent": {"0", "10", "30"}, "greatest_power": {"1", "5", "20"},
	},
	Messages: messages.Format[*gpbft.GMessage]{
		Types:  []string{"QUALITY", "CONVERGE", "PREPARE", "COMMIT", "DECIDE"},
		Decode: decode,
		Type:   func(m *gpbft.GMessage) string { return phase(m.Vote).String() },
		Round:  func(m *gpbft.GMessage) (uint64, bool) { return m.Vote.Instance + m.Vote.Round, true },
		Sign: func(env node.Env, m *gpbft.GMessage) ([]byte, error) {
			return newSigner(env).sign(m.Vote, m.Justification)
		},
	},
}

func main() { os.Exit(cli.Main(f3)) }

const beacon = "beacon"

// signer has the library's own model of signatures, and signs only as its node.
type signer struct {
	*signing.FakeBackend
	self   gpbft.ActorID
	powers *gpbft.PowerTable
}

func newSigner(env node.Env) signer {
	s := signer{signing.NewFakeBackend(), gpbft.ActorID(env.Self), gpbft.NewPowerTable()}
	for id, power := range nemesis.Weights(env.Plan, env.Setting("greatest_power").Int()) {
		check(s.powers.Add(gpbft.PowerEntry{ID: gpbft.ActorID(id), Power: gpbft.NewStoragePower(power), PubKey: s.Allow(id)}))
	}
	return s
}

func (s signer) sign(vote gpbft.Payload, justification *gpbft.Justification) ([]byte, error) {
	b := gpbft.MessageBuilder{NetworkName: s.NetworkName(), PowerTable: s.powers, SigningMarshaler: s, Payload: vote, Justification: justification}
	if phase(vote) == gpbft.CONVERGE_PHASE {
		b.BeaconForTicket = []byte(beacon)
	}
	return encode(must(b.Build(context.Background(), s, s.self)))
}

func (signer) NetworkName() gpbft.NetworkName { return "faultline" }

// MarshalPayloadForSigning is the real one, which the model would replace.
func (signer) MarshalPayloadForSigning(network gpbft.NetworkName, p *gpbft.Payload) []byte {
	return p.MarshalForSigning(network)
}

type replica struct {
	*chain.Host
	signer
	participant *gpbft.Participant
	alarm       *chain.Timer
	decided     gpbft.Payload // The last decision, whose head is the base of the next instance.
	reached     []uint64      // The instance that each member last spoke of.
}

func start(h *chain.Host) chain.Handlers {
	r := &replica{Host: h, signer: newSigner(h.Env), reached: make([]uint64, h.Plan.Members())}
	r.alarm = h.NewTimer(func() { check(r.participant.ReceiveAlarm()) })
	r.decided.SupplementalData.PowerTable = gpbft.MakeCid([]byte("the power table never changes"))
	r.decided.Value = gpbft.ECChain{{Key: []byte("genesis"), PowerTable: r.decided.SupplementalData.PowerTable}}
	if h.Height() > 0 {
		r.decided = must(decode(h.Last().Other)).Vote
	}
	r.participant = must(gpbft.NewParticipant(r, append(r.versionOptions(),
		gpbft.WithDelta(r.Setting("delta").Duration()), gpbft.WithDeltaBackOffExponent(r.Setting("delta_growth_percent").Percent()),
		gpbft.WithMaxLookaheadRounds(uint64(r.Setting("lookahead_rounds").Int())),
		gpbft.WithMaxCachedInstances(r.Setting("cached_instances").Int()),
		gpbft.WithMaxCachedMessagesPerInstance(r.Setting("cached_messages").Int()))...))
	check(r.participant.StartInstanceAt(r.instance(), r.Time()))
	// An empty vote asks for the decision of its instance. It stands in for F3's exchange of certificates.
	h.Every(500*time.Millisecond, func() {
		r.broadcast(must(r.sign(gpbft.Payload{Instance: r.instance(), SupplementalData: r.decided.SupplementalData}, nil)))
	})
	// Its own votes help the participant back to the round that it had reached.
	for key := sentKey(r.instance(), 0, 0); key <= sentKey(r.instance(), 64, 0); key++ {
		r.broadcast(r.Disk.Read(key))
	}
	return chain.Handlers{Message: r.receive, String: r.participant.Describe}
}

func (r *replica) receive(from plan.ID, data []byte) {
	m, err := decode(data)
	if err != nil {
		return
	}
	r.reached[from] = m.Vote.Instance
	if from != r.Self && m.Vote.Instance < r.instance() && phase(m.Vote) <= gpbft.QUALITY_PHASE {
		r.Send(from, r.Disk.Read(sentKey(m.Vote.Instance, 0, gpbft.DECIDE_PHASE)))
	}
	valid, err := r.participant.ValidateMessage(m)
	if err == nil {
		err = r.participant.ReceiveMessage(valid)
	}
	check(err)
}

// sentKey is a place in the log of the node's own votes, which keeps it from contradicting them after a restart.
func sentKey(instance, round uint64, phase gpbft.Phase) node.Key {
	return node.Table(16).Key(instance<<24 | round<<3 | uint64(phase))
}

func (r *replica) broadcast(data []byte) {
	if data != nil {
		r.Broadcast(data)
		r.Send(r.Self, data)
	}
}

func (r *replica) RequestBroadcast(b *gpbft.MessageBuilder) error {
	key := sentKey(b.Payload.Instance, b.Payload.Round, phase(b.Payload))
	data := r.Disk.Read(key)
	if data == nil {
		data = must(encode(must(b.Build(context.Background(), r, r.self))))
		r.Out.Write(key, data)
	}
	r.broadcast(data)
	return nil
}

// input is the node's view of the chain. The clients take turns to come first, so that none holds up the others.
func (r *replica) input(instance uint64) (*gpbft.SupplementalData, gpbft.ECChain, error) {
	said, err := decode(r.Disk.Read(sentKey(instance, 0, gpbft.QUALITY_PHASE)))
	if err == nil {
		return &said.Vote.SupplementalData, said.Vote.Value, nil
	}
	keys := r.Pending().Split()
	first := int(instance) % max(1, len(keys))
	if r.Rand.Float64() < r.Setting("forks_percent").Percent() {
		first = r.Rand.IntN(len(keys) + 1)
	}
	keys = slices.Concat(keys[first:], keys[:first])
	return &r.decided.SupplementalData, gpbft.ECChain{*r.decided.Value.Head()}.Extend(keys...).Prefix(r.Setting("tipsets").Int()), nil
}

func (r *replica) ReceiveDecision(decision *gpbft.Justification) (time.Time, error) {
	var batch []byte
	for _, tipset := range decision.Vote.Value.Suffix() {
		batch = append(batch, tipset.Key...)
	}
	r.Commit(chain.Block{Parent: r.Last().ID(), Batch: batch, Other: must(encode(&gpbft.GMessage{Vote: decision.Vote}))}, nil)
	r.decided = decision.Vote
	if slices.Sorted(slices.Values(r.reached))[len(r.reached)/2] > r.instance() {
		return r.Time(), nil // It is behind.
	}
	return r.Time().Add(r.Setting("epoch").Duration()), nil
}

func (r *replica) instance() uint64      { return r.Height() + 1 }
func (r *replica) Time() time.Time       { return r.Now() }
func (r *replica) SetAlarm(at time.Time) { r.alarm.Set(at.Sub(r.Now())) }

func encode(m *gpbft.GMessage) ([]byte, error) {
	var data bytes.Buffer
	err := m.MarshalCBOR(&data)
	return data.Bytes(), err
}

func decode(data []byte) (*gpbft.GMessage, error) {
	m := new(gpbft.GMessage)
	return m, m.UnmarshalCBOR(bytes.NewReader(data))
}

// check lets a refused message pass. The library returns its own panics as errors, with the stack below the first line.
func check(err error) {
	if err != nil && !errors.As(err, new(gpbft.ValidationError)) {
		panic(strings.SplitN(err.Error(), "\n", 2)[0])
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
