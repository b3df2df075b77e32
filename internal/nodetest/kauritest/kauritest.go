// Package kauritest builds Kauri's blocks and messages from short texts, signed
// with any member's keys, for scripts and for tests of checkers.
package kauritest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/command"
	"github.com/faultline/faultline/impl/kauri"
	"github.com/faultline/faultline/impl/kauri/message"
	"github.com/faultline/faultline/impl/sig"
)

// Builder knows blocks by name. Wherever a text calls for a certificate,
// names=n1,n2 says whom it claims (a quorum by default) and signers=n1 who signed (those claimed).
type Builder struct {
	t      testing.TB
	plan   *plan.Plan
	keys   *sig.Directory
	config *kauri.Config
	names  []string
	blocks map[string]*message.Block
}

// New returns a Builder that knows only the block "genesis".
func New(t testing.TB, p *plan.Plan) *Builder {
	config, err := kauri.Configure(p)
	if err != nil {
		t.Fatal(err)
	}
	return &Builder{t: t, plan: p, keys: sig.NewDirectory(p, p.Crypto), config: config, blocks: map[string]*message.Block{"genesis": {}}}
}

// phrase is a text's plain words and its key=value options.
type phrase struct {
	words   []string
	options map[string]string
}

func parse(text string) phrase {
	p := phrase{options: map[string]string{}}
	for word := range strings.FieldsSeq(text) {
		key, value, isOption := strings.Cut(word, "=")
		if isOption {
			p.options[key] = value
		} else {
			p.words = append(p.words, word)
		}
	}
	return p
}

// Define reads "NAME [parent=B] [justify=B] [view=V] [height=H] [by=NODE] [command-by=c2]".
// A block is by default on genesis, with its parent's QC and view, by that view's
// leader. Each holds one write of its own, so that no two are alike.
func (a *Builder) Define(text string) {
	p := parse(text)
	parentName := cmp.Or(p.options["parent"], "genesis")
	parent := a.Block(parentName)
	draft := message.Block{Parent: parent.Hash, Justify: a.qc(cmp.Or(p.options["justify"], parentName), p)}
	draft.View = a.number(p.options["view"], max(parent.View, 1))
	draft.Height = a.number(p.options["height"], parent.Height+1)
	client := plan.FirstClient
	serial := int64(len(a.names) + 1)
	signer := client + plan.ID(a.number(strings.TrimPrefix(p.options["command-by"], "c"), 1)-1)
	draft.Payload = command.Sign(a.keys.Keyring(signer), command.ID{Client: client, Seq: uint64(serial)}, plan.Op{Kind: plan.Write, Value: serial}).Raw
	leader := a.nodes(p.options["by"], plan.SetOf(a.config.Shape(max(draft.View, 1)).Leader)).IDs()[0]
	a.name(p.words[0], draft.Seal(a.signer(leader).Propose))
}

func (a *Builder) name(name string, b *message.Block) {
	a.names = append(a.names, name)
	a.blocks[name] = b
}

// Block returns the block of that name.
func (a *Builder) Block(name string) *message.Block {
	if a.blocks[name] == nil {
		a.t.Fatalf("there is no block %q", name)
	}
	return a.blocks[name]
}

// Message reads one of these, where tc=V adds a TC and qc=B a QC:
//
//	propose B | votes B | timeout V | new-view V | update | fetch B FROM | blocks B...
//
// Votes, and the share of a timeout, are the sender's unless the text names others.
func (a *Builder) Message(sender plan.ID, text string) []byte {
	p := parse(text)
	own := plan.SetOf(sender)
	c := message.Certificates{HighQC: a.qc(cmp.Or(p.options["qc"], "genesis"), p)}
	view := a.number(p.options["tc"], 0)
	if view > 0 {
		c.TC = message.TC{View: view, Aggregate: a.aggregate(p, a.quorum(), func(s *message.Signer) []byte { return s.TimeOut(view) })}
	}
	switch p.words[0] {
	case "propose":
		return message.Proposal{Block: a.Block(p.words[1]), TC: c.TC}.Encode()
	case "votes":
		return message.Votes(a.votes(p.words[1], p, own)).Encode()
	case "timeout":
		view := a.number(p.words[1], 0)
		by := a.nodes(p.options["by"], own).IDs()[0]
		return message.Timeout{View: view, Share: a.signer(by).TimeOut(view), Certificates: c}.Encode()
	case "new-view":
		return message.NewView{View: a.number(p.words[1], 0), Certificates: c}.Encode()
	case "update":
		return message.Update{Certificates: c}.Encode()
	case "fetch":
		b := a.Block(p.words[1])
		return message.Fetch{From: a.number(p.words[2], 0), Height: b.Height, Hash: b.Hash}.Encode()
	case "blocks":
		var blocks message.Blocks
		for _, name := range p.words[1:] {
			blocks = append(blocks, a.Block(name))
		}
		return blocks.Encode()
	}
	a.t.Fatalf("cannot read the message %q", text)
	return nil
}

// Describe is message.Describe with names for hashes. A proposed block that has
// no name is given its rank as one.
func (a *Builder) Describe(data []byte) string {
	m, _ := message.Decode(data) // Describe words a malformed message.
	p, isProposal := m.(message.Proposal)
	if isProposal && !slices.ContainsFunc(a.names, func(name string) bool { return a.blocks[name].Hash == p.Block.Hash }) {
		a.name(p.Block.Rank.String(), p.Block)
	}
	return a.Rename(message.Describe(data))
}

// Rename puts names in place of the known blocks in a text.
func (a *Builder) Rename(text string) string {
	for _, name := range a.names {
		b := a.blocks[name]
		text = strings.NewReplacer(b.Ref.String(), name, b.Hash.String(), name).Replace(text)
	}
	return strings.ReplaceAll(text, message.Ref{}.Hash.String(), "genesis")
}

func (a *Builder) qc(name string, p phrase) message.QC {
	if name == "genesis" {
		return message.QC{}
	}
	return a.votes(name, p, a.quorum())
}

func (a *Builder) votes(name string, p phrase, usual plan.Set) message.QC {
	ref := a.Block(name).Ref
	return message.QC{Block: ref, Aggregate: a.aggregate(p, usual, func(s *message.Signer) []byte { return s.Vote(ref).Signature })}
}

func (a *Builder) aggregate(p phrase, usual plan.Set, sign func(*message.Signer) []byte) message.Aggregate {
	sum := message.Aggregate{Signers: a.nodes(p.options["names"], usual)}
	for id := range a.nodes(p.options["signers"], sum.Signers).All() {
		share := sign(a.signer(id))
		if sum.Signature == nil {
			sum.Signature = share
		} else {
			sum.Signature, _ = a.keys.Multi.Add(sum.Signature, share) // True shares always add up.
		}
	}
	return sum
}

func (a *Builder) quorum() plan.Set { return plan.FirstN(a.config.Quorum) }

func (a *Builder) signer(id plan.ID) *message.Signer {
	return &message.Signer{Cluster: a.config.Cluster, Self: id, Keys: a.keys.Keyring(id)}
}

func (a *Builder) nodes(list string, usual plan.Set) plan.Set {
	if list == "" {
		return usual
	}
	return a.plan.SetOf(strings.Split(list, ","))
}

func (a *Builder) number(text string, usual uint64) uint64 {
	if text == "" {
		return usual
	}
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		a.t.Fatal(err)
	}
	return n
}
