// Cometbft is Faultline's command line for unmodified validators of CometBFT, with a store of registers as their application.
package main

import (
	"context"
	"crypto/rand"
	"embed"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	abci "github.com/cometbft/cometbft/abci/types"
	"github.com/cometbft/cometbft/config"
	"github.com/cometbft/cometbft/crypto/ed25519"
	cmtjson "github.com/cometbft/cometbft/libs/json"
	"github.com/cometbft/cometbft/libs/log"
	"github.com/cometbft/cometbft/node"
	"github.com/cometbft/cometbft/p2p"
	"github.com/cometbft/cometbft/privval"
	"github.com/cometbft/cometbft/proxy"
	rpc "github.com/cometbft/cometbft/rpc/client/http"
	"github.com/cometbft/cometbft/types"

	"github.com/faultline/faultline/harness/cli"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/protocol"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/server"
)

const peerPort, clientPort = 26656, 26657

//go:embed *.toml
var scenarios embed.FS

var cometbft = protocol.Protocol{
	Name: "cometbft", Tolerates: protocol.ByzantineFaults, Scenarios: scenarios,
	Settings: map[string][]string{"round_timeout": {"200ms", "100ms", "400ms"}},
	Server: &server.Server{
		Main: runValidator, Files: files, Args: arguments, Ports: []int{clientPort}, Ready: ready, Log: blocks, Gapless: true,
		Connect: func(_ context.Context, at server.Endpoint) (server.Client, error) { return dial(at), nil },
	},
}

func main() { os.Exit(cli.Main(cometbft)) }

// A twin signs with its member's key. Its key for connections is its own, since a node admits each only once.
func signingKey(m server.Member) ed25519.PrivKey {
	return ed25519.GenPrivKeyFromSecret([]byte("signer " + m.Name))
}

func nodeKey(m server.Member) *p2p.NodeKey {
	return &p2p.NodeKey{PrivKey: ed25519.GenPrivKeyFromSecret([]byte("node " + m.Instance))}
}

func files(self server.Member, all []server.Member) (map[string][]byte, error) {
	genesis := types.GenesisDoc{ChainID: "faultline", GenesisTime: time.Unix(1, 0).UTC()}
	for _, m := range all {
		genesis.Validators = append(genesis.Validators, types.GenesisValidator{Name: m.Name, PubKey: signingKey(m).PubKey(), Power: 1})
	}
	genesisText, genesisErr := cmtjson.Marshal(genesis)
	signerText, signerErr := cmtjson.Marshal(privval.NewFilePV(signingKey(self), "", "").Key)
	nodeText, nodeErr := cmtjson.Marshal(nodeKey(self))
	return map[string][]byte{
		"config/genesis.json": genesisText, "config/priv_validator_key.json": signerText,
		"config/node_key.json": nodeText, "data/priv_validator_state.json": []byte("{}"),
	}, errors.Join(genesisErr, signerErr, nodeErr)
}

func arguments(self server.Member, all []server.Member) []string {
	args := []string{self.Setting("round_timeout")}
	for _, peer := range self.Peers(all) {
		args = append(args, p2p.IDAddressString(nodeKey(peer).ID(), peer.Address(peerPort)))
	}
	return args
}

// runValidator calls only the peers that it is given. The defaults name no seed, and leave metrics and state sync off.
func runValidator(args []string) error {
	timeout, timeoutErr := time.ParseDuration(args[0])
	c := config.DefaultConfig().SetRoot(server.DataDir)
	c.RPC.ListenAddress = fmt.Sprint("tcp://0.0.0.0:", clientPort)
	c.P2P.PersistentPeers = strings.Join(args[1:], ",")
	c.P2P.PexReactor = false
	c.P2P.AddrBookStrict = false
	c.P2P.FlushThrottleTimeout = timeout / 20
	c.Consensus.PeerGossipSleepDuration = timeout / 10
	c.Consensus.PeerQueryMaj23SleepDuration = 2 * timeout
	c.Consensus.TimeoutPropose = 2 * timeout
	c.Consensus.TimeoutPrevote = timeout
	c.Consensus.TimeoutPrecommit = timeout
	c.Consensus.TimeoutCommit = timeout
	key, keyErr := p2p.LoadNodeKey(c.NodeKeyFile())
	if err := errors.Join(timeoutErr, keyErr); err != nil {
		return err
	}
	signer := privval.LoadFilePV(c.PrivValidatorKeyFile(), c.PrivValidatorStateFile())
	app := proxy.NewLocalClientCreator(&registers{values: map[int64]int64{}, results: map[string]*abci.ExecTxResult{}})
	logger := log.NewFilter(log.NewTMLogger(os.Stdout), log.AllowError(), log.AllowInfoWith("module", "state"))
	n, err := node.NewNode(c, signer, key, app, node.DefaultGenesisDocProviderFunc(c), config.DefaultDBProvider, node.DefaultMetricsProvider(c.Instrumentation), logger)
	if err == nil {
		err = n.Start()
	}
	if err == nil {
		n.Wait()
	}
	return err
}

// registers keeps nothing on disk, so CometBFT replays its blocks after a restart.
type registers struct {
	abci.BaseApplication
	values map[int64]int64
	// results keeps a transaction from taking effect twice, which CometBFT leaves to the application.
	results map[string]*abci.ExecTxResult
}

func (r *registers) FinalizeBlock(_ context.Context, block *abci.RequestFinalizeBlock) (*abci.ResponseFinalizeBlock, error) {
	reply := new(abci.ResponseFinalizeBlock)
	for _, tx := range block.Txs {
		text, _, _ := strings.Cut(string(tx), " #")
		op, err := plan.ParseOp(text)
		if err != nil {
			return nil, err
		}
		if r.results[string(tx)] == nil {
			held := r.values[op.Key]
			r.results[string(tx)] = &abci.ExecTxResult{Data: binary.BigEndian.AppendUint64(nil, uint64(held))}
			if op.Kind == plan.Write || op.Kind == plan.CAS && op.Old == held {
				r.values[op.Key] = op.Value
			}
		}
		reply.TxResults = append(reply.TxResults, r.results[string(tx)])
	}
	return reply, nil
}

type client struct{ *rpc.HTTP }

func dial(at server.Endpoint) client {
	conn, _ := rpc.NewWithClient("http://"+at.Addresses[clientPort], "/websocket", http.DefaultClient) // It only parses the address.
	return client{conn}
}

func (client) Close() error { return nil }

// Do sends reads through the log too, since a query sees only what one node has applied. The reply is what the key held.
func (c client) Do(ctx context.Context, op plan.Op) (record.Result, error) {
	reply, err := c.BroadcastTxCommit(ctx, fmt.Append(nil, op, " #", rand.Text()))
	if err != nil {
		return record.Result{}, err
	}
	held := int64(binary.BigEndian.Uint64(reply.TxResult.Data))
	switch {
	case op.Kind == plan.Read && held != 0:
		return record.Result{Outcome: record.OK, Values: []int64{held}}, nil
	case op.Kind == plan.CAS && held != op.Old:
		return record.Result{Outcome: record.Failed}, nil
	}
	return record.Result{Outcome: record.OK}, nil
}

// ready waits for a peer to admit the node. It asks for no block, since too many twins can hold those up.
func ready(ctx context.Context, at server.Endpoint) error {
	status, err := dial(at).Status(ctx)
	if err == nil && status.SyncInfo.CatchingUp {
		return errors.New("it has not caught up with any peer")
	}
	return err
}

func blocks(ctx context.Context, at server.Endpoint, from uint64) (entries []record.Entry, err error) {
	conn := dial(at)
	status, err := conn.Status(ctx)
	for height := int64(from); err == nil && height <= status.SyncInfo.LatestBlockHeight; height++ {
		got, err := conn.Block(ctx, &height)
		if err != nil {
			return nil, err
		}
		entry := record.Entry{Height: uint64(height), Batch: fmt.Appendf(nil, "%s", got.Block.Txs.ToSliceOfBytes())}
		copy(entry.ID[:], got.BlockID.Hash)
		copy(entry.Parent[:], got.Block.LastBlockID.Hash)
		entries = append(entries, entry)
	}
	return entries, err
}
