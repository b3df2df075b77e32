// Dbft tests github.com/nspcc-dev/dbft, the consensus of the Neo blockchain.
package main

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/nspcc-dev/dbft"

	"github.com/faultline/faultline/harness/cli"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/impl/chain"
	"github.com/faultline/faultline/impl/codec"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/nemesis/messages"
)

var neo = protocol.Protocol{
	Name: "dbft", Node: chain.Start(start).Node, NeedsOverlay: true, ProgressBound: protocol.DoublingViews(80),
	Settings: map[string][]string{
		"block_hops": {"8", "2", "3", "5", "16"}, "max_block_times": {"0", "2", "5"}, "timestamp_increment": {"1ms", "1ns", "1s"},
		"anti_mev_height": {"-1", "-1", "0", "5"}, "fetch_transactions": {"false", "true"},
	},
	Points: []string{"PrepareRequest", "PrepareResponse", "PreCommit", "Commit", "ChangeView"}, Roles: []string{"PrepareRequest"},
	Messages: messages.Format[*message]{
		Types:  []string{"PrepareRequest", "PrepareResponse", "PreCommit", "Commit", "ChangeView", "RecoveryRequest", "RecoveryMessage", "Block"},
		Decode: wire.Decode, Sign: wire.Sign, Type: func(m *message) string { return m.Kind.String() },
		Round: func(m *message) (uint64, bool) { return uint64(m.Block) + uint64(m.View), true },
	},
}

func main() { os.Exit(cli.Main(neo)) }

type replica struct {
	*chain.Host
	*chain.Timer
	dbft      *dbft.DBFT[hash]
	restoring bool
}

func start(h *chain.Host) chain.Handlers {
	r := &replica{Host: h}
	r.Timer = h.NewTimer(func() { r.dbft.OnTimeout(r.Height(), r.View()) })
	r.dbft = node.Must(dbft.New(usePayloads, r.configure))
	h.CatchUp(4 * h.Hops("block_hops"))
	// The library saves nothing. A node that forgot its votes could vote twice, so it reads them back as an onlooker.
	saved := wire.Stored(h.Promised()).Parts
	r.restoring = saved != nil
	r.dbft.Start(h.Last().Time)
	if r.restoring {
		r.dbft.Reset(h.Last().Time)
		othersVote := func(p payload) bool { return p.(*message).From != h.Self && p.Type() > dbft.PrepareRequestType }
		for _, p := range slices.DeleteFunc(slices.Clone(saved), othersVote) {
			r.dbft.OnReceive(p)
		}
		r.restoring = false
		r.Set(2 * h.Hops("block_hops"))
		// The others' votes come second, since an onlooker would not act on a quorum of them.
		for _, p := range saved {
			r.dbft.OnReceive(p)
		}
	}
	receive := wire.Receiver(h.Keys, func(m *message) { r.dbft.OnReceive(m) })
	return chain.Handlers{Message: receive, Command: r.dbft.OnNewTransaction, Committed: func() { r.dbft.Reset(h.Last().Time) }, String: r.state}
}

func (r *replica) configure(c *dbft.Config[hash]) {
	c.Timer = r
	c.TimePerBlock = func() time.Duration { return r.Hops("block_hops") }
	c.TimestampIncrement = uint64(r.Setting("timestamp_increment").Duration())
	c.WatchOnly = func() bool { return r.restoring }
	c.CurrentHeight = func() uint32 { return uint32(r.Host.Height()) }
	c.CurrentBlockHash = func() hash { return hashOf(r.Last().ID()) }
	c.GetKeyPair = func(keys) (int, dbft.PrivateKey, dbft.PublicKey) { return int(r.Self), nil, r.Self }
	validators := node.PerMember(r.Env, func(id plan.ID) dbft.PublicKey { return id })
	c.GetValidators = func(...transaction) keys { return validators }
	c.GetVerified = func() []transaction {
		return slices.DeleteFunc([]transaction{hash(r.Pending())}, func(tx transaction) bool { return tx.Hash() == "" })
	}
	fetch := r.NewTimer(func() {
		for _, tx := range slices.Clone(r.dbft.MissingTransactions) {
			r.dbft.OnTransaction(tx)
		}
	})
	c.RequestTx = func(...hash) { fetch.Set(r.Plan.Hop() / 2) }
	c.GetTx = func(h hash) transaction {
		if r.Setting("fetch_transactions").Bool() && !r.restoring {
			return nil
		}
		return h
	}
	c.Broadcast = r.broadcast
	c.NewBlockFromContext = func(c *dbft.Context[hash]) dbft.Block[hash] { return r.proposed(c, "block") }
	c.VerifyBlock = func(b dbft.Block[hash]) bool { return r.Valid(b.(block).Batch) }
	c.ProcessBlock = r.commit
	if times := r.Setting("max_block_times").Int(); times > 0 {
		c.MaxTimePerBlock = func() time.Duration { return time.Duration(times) * c.TimePerBlock() }
		c.SubscribeForTxs = func() {}
	}
	c.AntiMEVExtensionEnablingHeight = int64(r.Setting("anti_mev_height").Int())
	if c.AntiMEVExtensionEnablingHeight >= 0 {
		c.NewPreCommit = func(vote []byte) dbft.PreCommit { return &message{Vote: vote} }
		c.NewPreBlockFromContext = func(c *dbft.Context[hash]) dbft.PreBlock[hash] { return r.proposed(c, "pre-block") }
		c.VerifyPreBlock = func(b dbft.PreBlock[hash]) bool { return c.VerifyBlock(b.(block)) }
		c.ProcessPreBlock = func(dbft.PreBlock[hash]) error { return nil }
	}
}

func (r *replica) proposed(c *dbft.Context[hash], kind string) block {
	return block{r.NewBallot(command.Join(c.TransactionHashes), c.Timestamp, fmt.Append(nil, kind, c.PrimaryIndex))}
}

func (r *replica) commit(b dbft.Block[hash]) error {
	votes := chain.Votes{}
	for _, p := range present(r.dbft.CommitPayloads) {
		votes[plan.ID(p.ValidatorIndex())] = p.GetCommit().Signature()
	}
	r.Commit(b.(block).Block, votes)
	return nil
}

func (r *replica) broadcast(p payload) {
	if r.restoring {
		return
	}
	data := node.Must(wire.Sign(r.Env, p.(*message)))
	r.Out.Point(p.Type().String(), uint64(p.Height())<<8|uint64(p.ViewNumber()))
	if c := &r.dbft.Context; p.Type() < dbft.RecoveryRequestType {
		parts := present(c.LastChangeViewPayloads, c.PreparationPayloads, c.PreCommitPayloads, c.CommitPayloads, c.ChangeViewPayloads)
		r.Promise(wire.Encode(&message{Parts: parts}))
	}
	r.Broadcast(data)
}

func (r *replica) state() string {
	d := r.dbft
	return fmt.Sprintf("height %d, view %d, committed %t, timer in %v, %d lost; %v", d.BlockIndex, d.ViewNumber, d.CommitSent() || d.PreCommitSent(),
		r.Left(), d.CountFailed(), present(d.PreparationPayloads, d.PreCommitPayloads, d.CommitPayloads, d.ChangeViewPayloads))
}

// The replica is the library's timer.
func (r *replica) Height() uint32                          { return r.dbft.BlockIndex }
func (r *replica) View() byte                              { return r.dbft.ViewNumber }
func (r *replica) C() <-chan time.Time                     { return nil }
func (r *replica) Reset(_ uint32, _ byte, d time.Duration) { r.Set(d) }

// The library has only interfaces for its hashes, payloads and blocks.
type payload = dbft.ConsensusPayload[hash]
type transaction = dbft.Transaction[hash]
type keys = []dbft.PublicKey
type hash string // It is also a transaction: a batch of clients' commands is its own hash.

func hashOf(h [32]byte) hash  { return hash(h[:]) }
func (h hash) String() string { return fmt.Sprintf("%.4x", string(h)) }
func (h hash) Hash() hash     { return h }

// message is any payload. Request is the one that a response answers.
type message struct {
	codec.Seal
	Kind    dbft.MessageType
	Block   uint32
	View    byte
	Time    uint64
	Txs     []hash
	Request hash
	Vote    []byte
	Parts   []payload
}

var wire = codec.New[*message](new(message))

func (m *message) Type() dbft.MessageType                         { return m.Kind }
func (m *message) Hash() hash                                     { return hashOf(wire.Digest(m)) }
func (m *message) Height() uint32                                 { return m.Block }
func (m *message) ViewNumber() byte                               { return m.View }
func (m *message) NewViewNumber() byte                            { return m.View + 1 }
func (m *message) Reason() dbft.ChangeViewReason                  { return dbft.CVUnknown }
func (m *message) ValidatorIndex() uint16                         { return uint16(m.From) }
func (m *message) SetValidatorIndex(i uint16)                     { m.From = plan.ID(i) }
func (m *message) Timestamp() uint64                              { return m.Time }
func (m *message) Nonce() uint64                                  { return 0 }
func (m *message) TransactionHashes() []hash                      { return m.Txs }
func (m *message) PreparationHash() hash                          { return m.Request }
func (m *message) Signature() []byte                              { return m.Vote }
func (m *message) Data() []byte                                   { return m.Vote }
func (m *message) Payload() any                                   { return m }
func (m *message) GetChangeView() dbft.ChangeView                 { return m }
func (m *message) GetPrepareRequest() dbft.PrepareRequest[hash]   { return m }
func (m *message) GetPrepareResponse() dbft.PrepareResponse[hash] { return m }
func (m *message) GetPreCommit() dbft.PreCommit                   { return m }
func (m *message) GetCommit() dbft.Commit                         { return m }
func (m *message) GetRecoveryRequest() dbft.RecoveryRequest       { return m }
func (m *message) GetRecoveryMessage() dbft.RecoveryMessage[hash] { return recovery{m} }
func (m *message) String() string {
	return fmt.Sprintf("n%d %v view %d (%v)", m.From+1, m.Kind, m.View, m.Hash())
}

func usePayloads(c *dbft.Config[hash]) {
	c.NewConsensusPayload = func(c *dbft.Context[hash], kind dbft.MessageType, body any) payload {
		m := body.(interface{ Payload() any }).Payload().(*message)
		return &message{codec.Seal{From: plan.ID(c.MyIndex)}, kind, c.BlockIndex, c.ViewNumber, m.Time, m.Txs, m.Request, m.Vote, m.Parts}
	}
	c.NewPrepareRequest = func(at, _ uint64, txs []hash) dbft.PrepareRequest[hash] { return &message{Time: at, Txs: txs} }
	c.NewPrepareResponse = func(request hash) dbft.PrepareResponse[hash] { return &message{Request: request} }
	c.NewChangeView = func(byte, dbft.ChangeViewReason, uint64) dbft.ChangeView { return new(message) }
	c.NewCommit = func(vote []byte) dbft.Commit { return &message{Vote: vote} }
	c.NewRecoveryRequest = func(uint64) dbft.RecoveryRequest { return new(message) }
	c.NewRecoveryMessage = func() dbft.RecoveryMessage[hash] { return recovery{new(message)} }
}

func present(lists ...[]payload) []payload {
	return slices.DeleteFunc(slices.Concat(lists...), func(p payload) bool { return p == nil })
}

type recovery struct{ *message }

func (r recovery) AddPayload(p payload)                        { r.Parts = append(r.Parts, p) }
func (r recovery) PreparationHash() *hash                      { return nil }
func (r recovery) GetPrepareResponses(payload, keys) []payload { return r.of(dbft.PrepareResponseType) }
func (r recovery) GetChangeViews(payload, keys) []payload      { return r.of(dbft.ChangeViewType) }
func (r recovery) GetPreCommits(payload, keys) []payload       { return r.of(dbft.PreCommitType) }
func (r recovery) GetCommits(payload, keys) []payload          { return r.of(dbft.CommitType) }
func (r recovery) GetPrepareRequest(payload, keys, uint16) payload {
	return append(r.of(dbft.PrepareRequestType), nil)[0]
}

func (r recovery) of(kind dbft.MessageType) []payload {
	return slices.DeleteFunc(present(r.Parts), func(p payload) bool { return p.Type() != kind })
}

// block is also a pre-block.
type block struct{ *chain.Ballot }

func (b block) Hash() hash                                   { return hashOf(b.ID()) }
func (b block) PrevHash() hash                               { return hashOf(b.Parent) }
func (b block) MerkleRoot() hash                             { return "" }
func (b block) Index() uint32                                { return uint32(b.Height) }
func (b block) Transactions() []transaction                  { return nil }
func (b block) SetTransactions([]transaction)                {}
func (b block) Sign(dbft.PrivateKey) error                   { return nil }
func (b block) SetData(dbft.PrivateKey) error                { return nil }
func (b block) Signature() []byte                            { return b.Vote() }
func (b block) Data() []byte                                 { return b.Vote() }
func (b block) Verify(key dbft.PublicKey, vote []byte) error { return b.Check(key.(plan.ID), vote) }
