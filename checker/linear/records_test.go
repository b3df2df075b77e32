package linear

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/wire"
	"github.com/faultline/faultline/workloads"
)

func emptyRecord(clients int) *record.Record {
	p := &plan.Plan{Workload: plan.Workload{Name: workloads.Register}, Nodes: []plan.Node{{Name: "n1"}, {Name: "n2"}, {Name: "n3"}}}
	for i := range clients {
		p.Clients = append(p.Clients, plan.Client{Name: fmt.Sprint("c", i+1)})
	}
	return &record.Record{Plan: p}
}

// parse reads lines such as "1-4 write k0 5 = ok" and "5-6 read k0 = 5", each of a client of its own.
func parse(t *testing.T, lines ...string) *record.Record {
	t.Helper()
	rec := emptyRecord(len(lines))
	for i, line := range lines {
		o := record.Operation{Client: plan.FirstClient + plan.ID(i), Seq: 1, AnsweredBy: []plan.ID{1}}
		times, rest, _ := strings.Cut(line, " ")
		request, result, _ := strings.Cut(rest, " = ")
		_, err := fmt.Sscanf(times, "%d-%d", &o.Call, &o.Return)
		if err == nil {
			o.Op, err = plan.ParseOp(request)
		}
		if err != nil {
			t.Fatal(line, err)
		}
		o.Start, o.End = time.Duration(o.Call)*time.Second, time.Duration(o.Return)*time.Second
		o.Result.Outcome = map[string]record.Outcome{"ok": record.OK, "failed": record.Failed}[result]
		for _, word := range strings.Fields(result) {
			if value, err := strconv.ParseInt(word, 10, 64); err == nil {
				o.Result = record.Result{Outcome: record.OK, Values: append(o.Result.Values, value)}
			}
		}
		rec.History = append(rec.History, o)
	}
	return rec
}

// commit has a node decide the operations, in order, eight to an entry.
func commit(rec *record.Record, node plan.ID, order []int) {
	var height uint64
	for ids := range slices.Chunk(order, 8) {
		var batch []byte
		for _, id := range ids {
			o := &rec.History[id]
			batch = wire.AppendUint(wire.AppendUint(batch, uint64(o.Client)), o.Seq)
			batch = wire.AppendBytes(record.AppendOp(batch, o.Op), nil)
		}
		height++
		rec.Decisions = append(rec.Decisions, record.Decision{Node: node, Entry: record.Entry{Height: height, Batch: batch}})
	}
}

// shape describes a generated run.
type shape struct {
	operations, clients, keys int
	unknownPercent            int
	// values bounds the written values; zero makes them unique.
	values int
	// swapPercent is the share of compare-and-sets; reads and writes split the rest.
	swapPercent int
}

// generate runs clients against a correct store, and returns the order in which it applied their operations.
func generate(r *rand.Rand, s shape) (rec *record.Record, applied []int) {
	rec = emptyRecord(s.clients)
	rec.History = make([]record.Operation, 0, s.operations)
	type session struct {
		id        int
		seq       uint64
		open, ran bool
		lost      bool
	}
	sessions, held, before := make([]session, s.clients), make([]int64, s.keys), make([]int64, s.keys)
	for tick, open := 0, 0; len(rec.History) < s.operations || open > 0; tick++ {
		client := r.IntN(s.clients)
		switch c := &sessions[client]; {
		case !c.open && len(rec.History) < s.operations:
			*c = session{id: len(rec.History), seq: c.seq + 1, open: true, lost: r.IntN(100) < s.unknownPercent}
			key := r.IntN(s.keys)
			rec.History = append(rec.History, record.Operation{
				Client: plan.FirstClient + plan.ID(client), Seq: c.seq, Call: tick, Start: time.Duration(tick) * time.Millisecond,
				Op: s.draw(r, key, c.id, []int64{held[key], held[key], before[key]}[r.IntN(3)]),
			})
			open++
		case c.open && !c.ran:
			if c.ran = true; c.lost && r.IntN(2) == 0 {
				continue
			}
			o := &rec.History[c.id]
			was := held[o.Op.Key]
			if o.Result = apply(&held[o.Op.Key], o.Op); held[o.Op.Key] != was {
				before[o.Op.Key] = was
			}
			applied = append(applied, c.id)
		case c.open:
			o := &rec.History[c.id]
			if o.Return, o.End, c.open = tick, time.Duration(tick)*time.Millisecond, false; c.lost {
				// The client gives up early, so that the operation often runs after its timeout.
				o.Result, o.Return = record.Result{}, o.Call
			}
			open--
		}
	}
	return rec, applied
}

func (s shape) draw(r *rand.Rand, key, id int, expected int64) plan.Op {
	op := plan.Op{Kind: plan.Write, Key: int64(key), Value: int64(id + 1)}
	if s.values > 0 {
		op.Value = 1 + r.Int64N(int64(s.values))
	}
	if r.IntN(100) < s.swapPercent {
		op.Kind, op.Old = plan.CAS, expected
	} else if r.IntN(2) == 0 {
		op.Kind, op.Value = plan.Read, 0
	}
	return op
}

// apply is the tests' own register.
func apply(held *int64, op plan.Op) record.Result {
	switch {
	case op.Kind == plan.Read && *held != 0:
		return record.Result{Outcome: record.OK, Values: []int64{*held}}
	case op.Kind == plan.CAS && op.Old != *held:
		return record.Result{Outcome: record.Failed}
	case op.Kind != plan.Read:
		*held = op.Value
	}
	return record.Result{Outcome: record.OK}
}

// plainPorcupine shares no code with the checker.
func plainPorcupine(history []record.Operation) bool {
	var operations []porcupine.Operation
	for _, o := range history {
		end := int64(o.Return)
		if o.Result.Outcome == record.Unknown {
			end = math.MaxInt64
		}
		operations = append(operations, porcupine.Operation{Input: o.Op, Output: o.Result, Call: int64(o.Call), Return: end})
	}
	return porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return [2]int64{} },
		Step: func(state, input, output any) (bool, any) {
			held, op, got := state.([2]int64), input.(plan.Op), output.(record.Result)
			want := apply(&held[op.Key], op)
			return got.Outcome == record.Unknown || got.Outcome == want.Outcome && slices.Equal(got.Values, want.Values), held
		},
	}, operations)
}

// makeStale has a late read return a value that was overwritten long before.
func makeStale(rec *record.Record) (read int) {
	h := rec.History
	answered := func(kind plan.OpKind) func(record.Operation) bool {
		return func(o record.Operation) bool {
			return o.Op.Kind == kind && o.Op.Key == 0 && o.Result.Outcome == record.OK
		}
	}
	write := len(h)/2 + slices.IndexFunc(h[len(h)/2:], answered(plan.Write))
	read = len(h)*3/4 + slices.IndexFunc(h[len(h)*3/4:], answered(plan.Read))
	h[read].Result.Values = []int64{h[write].Op.Value}
	return read
}
