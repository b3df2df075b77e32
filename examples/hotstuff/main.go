// Hotstuff tests github.com/relab/hotstuff, with its own event loop and timers.
package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"time"

	"github.com/relab/hotstuff"
	"github.com/relab/hotstuff/blockchain"
	"github.com/relab/hotstuff/consensus"
	_ "github.com/relab/hotstuff/consensus/chainedhotstuff"
	_ "github.com/relab/hotstuff/consensus/fasthotstuff"
	_ "github.com/relab/hotstuff/consensus/simplehotstuff"
	"github.com/relab/hotstuff/crypto"
	"github.com/relab/hotstuff/crypto/eddsa"
	"github.com/relab/hotstuff/eventloop"
	"github.com/relab/hotstuff/leaderrotation"
	"github.com/relab/hotstuff/logging"
	"github.com/relab/hotstuff/modules"
	"github.com/relab/hotstuff/synchronizer"

	"github.com/faultline/faultline/harness/cli"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/codec"
	"github.com/faultline/faultline/impl/library"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/store"
	"github.com/faultline/faultline/nemesis"
	"github.com/faultline/faultline/nemesis/messages"
)

var relab = protocol.Protocol{
	Name: "hotstuff", Library: start, Log: record.LibraryLog, Messages: wire, Tactics: []nemesis.Tactic{nemesis.TwinsByRound},
	Settings: map[string][]string{
		"rules":      {"chainedhotstuff", "simplehotstuff", "fasthotstuff"},
		"leaders":    {"round-robin", "round-robin", "fixed", "fixed", "carousel", "reputation"},
		"block_hops": {"3", "1", "5"}, "view_hops": {"8", "5", "14"}, "timer_samples": {"0", "0", "5", "1000"}, "timer_percent": {"120", "200"},
		"signature_cache": {"100", "1"}, "event_queue": {"1000", "30"}, "verify_votes_in_turn": {"false", "true"},
	},
	ProgressBound: protocol.RotatingLeaders(100), Byzantine: protocol.Byzantine{Rank: protocol.InOrder}, // The first member is the fixed leader.
}

func main() { os.Exit(cli.Main(relab)) }

type signature = crypto.Multi[*eddsa.Signature]

// The library's own encoding is internal. A Hash asks for that block, and a timeout belongs to the view that it asks for.
var wire = messages.NewValues(signAgain, []any{hotstuff.ProposeMsg{}, hotstuff.VoteMsg{}, hotstuff.NewViewMsg{}, hotstuff.TimeoutMsg{},
	hotstuff.Hash{}, new(hotstuff.Block)}, codec.KeyedBy[signature]((*eddsa.Signature).Signer))

func sign(env node.Env, hash hotstuff.Hash) signature {
	return crypto.Restore([]*eddsa.Signature{eddsa.RestoreSignature(env.Keys.Sign("hotstuff", hash[:]), hotstuff.ID(env.Self)+1)})
}

// signAgain signs only votes and timeouts. For the rest the library trusts its connections.
func signAgain(env node.Env, view hotstuff.View, message any) any {
	switch m := message.(type) {
	case hotstuff.VoteMsg:
		return hotstuff.VoteMsg{PartialCert: hotstuff.NewPartialCert(sign(env, m.PartialCert.BlockHash()), m.PartialCert.BlockHash())}
	case hotstuff.TimeoutMsg:
		m = hotstuff.TimeoutMsg{ID: hotstuff.ID(env.Self) + 1, View: view - 1, ViewSignature: sign(env, sha256.Sum256((view - 1).ToBytes())), SyncInfo: m.SyncInfo}
		m.MsgSignature = sign(env, sha256.Sum256(m.ToBytes()))
		return m
	}
	return message
}

const savedBlocks, savedView node.Table = 16, 17

// replica is all the modules that the library leaves to its user: commands, signatures and the network.
type replica struct {
	*library.Host
	modules.Configuration // It stays nil: only the gRPC backend, the library's signatures and Kauri call what replica lacks.
	modules.CryptoBase    // It gives Combine.
	machine               *library.Machine
	loop                  *eventloop.EventLoop
	chain                 modules.BlockChain
	views                 *synchronizer.Synchronizer
	saved                 map[hotstuff.Hash]bool
	signed                hotstuff.View
}

func start(h *library.Host) library.Handlers {
	r := &replica{Host: h, CryptoBase: eddsa.New(), machine: library.NewMachine(h), chain: blockchain.New(),
		loop: eventloop.New(uint(h.Setting("event_queue").Int())), saved: map[hotstuff.Hash]bool{}}
	rules, _ := modules.GetModule[consensus.Rules](string(r.Setting("rules")))
	leaders, _ := modules.GetModule[modules.LeaderRotation](string(r.Setting("leaders")))
	if r.Setting("leaders") == "fixed" { // The library promises no progress without that leader.
		leaders = leaderrotation.NewFixed(hotstuff.ID(nemesis.FirstToStay(h.Plan)) + 1)
	}
	r.views = synchronizer.New(r.timer()).(*synchronizer.Synchronizer)
	voter := consensus.New(rules)
	builder := modules.NewBuilder(hotstuff.ID(h.Self)+1, nil)
	builder.Add(r, r.loop, r.chain, voter, r.views, leaders, consensus.NewVotingMachine(),
		crypto.NewCache(r, r.Setting("signature_cache").Int()), logging.NewWithDest(h, h.Plan.Name(h.Self)))
	builder.Options().SetSharedRandomSeed(int64(h.Plan.Seed))
	if r.Setting("verify_votes_in_turn").Bool() {
		builder.Options().SetShouldVerifyVotesSync()
	}
	builder.Build()
	// The saved blocks give the rules their lock back, and the saved certificates take the synchronizer to its view.
	for data := range h.List(savedBlocks) {
		b := wire.Body(data).(*hotstuff.Block)
		r.saved[b.Hash()] = true
		r.chain.Store(b)
		rules.CommitRule(b)
	}
	r.signed = wire.Round(h.Get(savedView.Key(0)))
	voter.StopVoting(r.signed)
	r.loop.AddEvent(wire.Body(h.Get(savedView.Key(0))))
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		r.views.Start(ctx)
		r.loop.Run(ctx)
	}()
	state := func() string { return fmt.Sprintf("view %d, %v; %v", r.views.View(), r.views.SyncInfo(), r.machine) }
	return library.Handlers{Message: r.receive, Request: r.machine.Serve(nil), Close: stop, String: state}
}

func (r *replica) timer() synchronizer.ViewDuration {
	first := r.Hops("block_hops") + r.Hops("view_hops")
	samples, ms := uint64(r.Setting("timer_samples").Int()), first.Seconds()*1000
	if samples == 0 {
		return synchronizer.NewFixedViewDuration(first)
	}
	return atLeast{synchronizer.NewViewDuration(samples, ms, 2*ms, r.Setting("timer_percent").Percent()), 2 * r.Plan.Hop(), first}
}

// atLeast bounds a timer that learns from past views. On virtual time a view can take no time, and a timer of zero never grows.
type atLeast struct {
	synchronizer.ViewDuration
	least, first time.Duration
}

func (a atLeast) Duration() time.Duration {
	return max(a.least, cmp.Or(a.ViewDuration.Duration(), a.first))
}

// Get also proposes empty blocks, since a block commits only once others follow it.
func (r *replica) Get(context.Context) (hotstuff.Command, bool) {
	time.Sleep(r.Hops("block_hops"))
	return hotstuff.Command(r.machine.Pending()), true
}

func (r *replica) Accept(batch hotstuff.Command) bool { return r.machine.Valid([]byte(batch)) }
func (r *replica) Proposed(hotstuff.Command)          {}
func (r *replica) Fork(*hotstuff.Block)               {}

func (r *replica) Exec(b *hotstuff.Block) {
	r.machine.Apply(store.Entry{Index: r.machine.Height() + 1, Term: uint64(b.View()), Batch: []byte(b.Command()), Other: []byte(b.Hash().String())})
}

// Sign first saves what a vote or a timeout promises. The library saves nothing, and after a restart would vote twice.
func (r *replica) Sign(text []byte) (own hotstuff.QuorumSignature, _ error) {
	r.signed = max(r.signed, r.views.View(), r.save(sha256.Sum256(text)), r.save(r.views.HighQC().BlockHash()))
	r.Put(savedView.Key(0), wire.Encode(r.signed, hotstuff.NewViewMsg{SyncInfo: r.views.SyncInfo()}))
	r.Sync()
	r.Do(func(*node.Effects) { own = sign(r.Env, sha256.Sum256(text)) })
	return own, nil
}

// save writes a block, if the hash is that of one, after those that it certifies. It returns the block's view.
func (r *replica) save(hash hotstuff.Hash) hotstuff.View {
	b, ok := r.chain.LocalGet(hash)
	if !ok || b.View() == 0 {
		return 0
	}
	if !r.saved[hash] {
		r.save(b.QuorumCert().BlockHash())
		r.Put(savedBlocks.Key(uint64(len(r.saved))), wire.Encode(0, b))
		r.saved[hash] = true
	}
	return b.View()
}

func (r *replica) Verify(s hotstuff.QuorumSignature, text []byte) bool {
	return r.verify(s.(signature), func(hotstuff.ID) []byte { return text })
}

func (r *replica) BatchVerify(s hotstuff.QuorumSignature, texts map[hotstuff.ID][]byte) bool {
	return s.Participants().Len() == len(texts) && r.verify(s.(signature), func(id hotstuff.ID) []byte { return texts[id] })
}

func (r *replica) verify(s signature, text func(hotstuff.ID) []byte) bool {
	valid := len(s) > 0
	for id, part := range s {
		hash := sha256.Sum256(text(id))
		valid = valid && r.SignedBy(int(id)-1, "hotstuff", hash[:], part.ToBytes())
	}
	return valid
}

// receive does what the library's gRPC server does.
func (r *replica) receive(in library.Message) {
	from := hotstuff.ID(in.From) + 1
	switch body := wire.Body(in.Data).(type) {
	case hotstuff.ProposeMsg:
		sent := cmp.Or(body.Block, new(hotstuff.Block))
		b := hotstuff.NewBlock(sent.Parent(), sent.QuorumCert(), sent.Command(), sent.View(), from)
		b.SetTimestamp(sent.Timestamp())
		r.loop.AddEvent(hotstuff.ProposeMsg{ID: from, Block: b, AggregateQC: body.AggregateQC})
	case hotstuff.VoteMsg:
		r.loop.AddEvent(hotstuff.VoteMsg{ID: from, PartialCert: hotstuff.NewPartialCert(body.PartialCert.Signature(), body.PartialCert.BlockHash())})
	case hotstuff.NewViewMsg:
		r.loop.AddEvent(hotstuff.NewViewMsg{ID: from, SyncInfo: body.SyncInfo})
	case hotstuff.TimeoutMsg:
		body.ID = from
		r.loop.AddEvent(body)
	case hotstuff.Hash:
		if b, ok := r.chain.LocalGet(body); ok {
			in.Reply(wire.Encode(0, b))
		}
	}
}

// Fetch has a timeout of its own, since a lost message gives no error as a broken connection does.
func (r *replica) Fetch(ctx context.Context, hash hotstuff.Hash) (*hotstuff.Block, bool) {
	for reply := range r.AskAll(ctx, r.Hops("view_hops"), wire.Encode(0, hash)) {
		if b, ok := wire.Body(reply).(*hotstuff.Block); ok && b.Hash() == hash && sha256.Sum256(b.ToBytes()) == hash {
			return b, true
		}
	}
	return nil, false
}

func (r *replica) Propose(p hotstuff.ProposeMsg) { r.Broadcast(wire.Encode(p.Block.View(), p)) }
func (r *replica) Timeout(t hotstuff.TimeoutMsg) { r.Broadcast(wire.Encode(t.View+1, t)) }
func (r *replica) Len() int                      { return r.Plan.Members() }
func (r *replica) QuorumSize() int               { return hotstuff.QuorumSize(r.Len()) }
func (r *replica) Replica(id hotstuff.ID) (modules.Replica, bool) {
	return peer{r: r, to: plan.ID(id - 1)}, id >= 1 && int(id) <= r.Len()
}

// peer has only the methods that the library calls outside its gRPC backend, its own signatures and Kauri.
type peer struct {
	modules.Replica
	r  *replica
	to plan.ID
}

func (p peer) Vote(c hotstuff.PartialCert) { p.send(hotstuff.VoteMsg{PartialCert: c}) }
func (p peer) NewView(s hotstuff.SyncInfo) { p.send(hotstuff.NewViewMsg{SyncInfo: s}) }
func (p peer) send(m any)                  { p.r.Send(p.to, wire.Encode(max(p.r.signed, p.r.views.View()), m)) }
