package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/pipeline"
	"github.com/faultline/faultline/harness/internal/replay"
	"github.com/faultline/faultline/harness/internal/saved"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/plaintext"
	"github.com/faultline/faultline/internal/suggest"
)

// inspection holds the flags that inspect a record.
type inspection struct {
	trace bool
	node  string
	until int
	// bounded says that until was given.
	bounded bool
}

func (i *inspection) wanted() bool { return i.trace || i.node != "" || i.bounded }

// actors returns the one that was asked for, or else all nodes.
func (i *inspection) actors(p *plan.Plan) ([]plan.ID, error) {
	actors := plan.FirstN(len(p.Nodes)).IDs()
	if i.node == "" {
		return actors, nil
	}
	for n := range p.Clients {
		actors = append(actors, plan.FirstClient+plan.ID(n))
	}
	var names []string
	for _, id := range actors {
		if p.Name(id) == i.node {
			return []plan.ID{id}, nil
		}
		names = append(names, p.Name(id))
	}
	return nil, fmt.Errorf("--node: %w", suggest.Unknown("node or client", i.node, names))
}

// inspect prints a record's events or its nodes' states. The exit code is that of the record's verdict.
func (a *app) inspect(ctx context.Context, s *saved.Run, query *inspection) error {
	actors, err := query.actors(s.Plan)
	if err != nil {
		return err
	}
	rec := s.Record
	if rec == nil || !query.trace {
		if err := pipeline.Require(a.harness, "inspecting its nodes", plan.Replay, s.Plan); err != nil {
			return err
		}
	}
	if rec == nil {
		rec, err = pipeline.Simulate(ctx, a.harness, s.Plan)
		if err != nil {
			return blameEnvironment(err)
		}
	}
	last := len(rec.Trace) - 1
	if !query.bounded {
		query.until = last
	} else if query.until < 0 || query.until > last {
		return fmt.Errorf("--until is %d, but this run's steps go from 0 to %d", query.until, last)
	}
	player, err := a.harness.Player(rec)
	if err != nil {
		return err
	}
	run, err := a.judge(rec)
	if err != nil {
		return err
	}
	a.verdict = run.Standing()
	out := bufio.NewWriter(a.stdout)
	if query.trace {
		a.printTrace(out, player, query, actors[0])
	} else {
		err = a.printStates(ctx, out, player, actors, query.until)
	}
	// A reader such as head may leave early, which is no failure of ours.
	if flushErr := out.Flush(); !errors.Is(flushErr, syscall.EPIPE) {
		err = errors.Join(err, flushErr)
	}
	return blameEnvironment(err)
}

func (a *app) printTrace(out io.Writer, player *replay.Player, query *inspection, only plan.ID) {
	var err error
	for step := 0; step <= query.until && err == nil; step++ {
		e := &player.Record.Trace[step]
		switch {
		case query.node != "" && e.Actor != only:
		case a.json:
			err = printJSON(out, newTraceLine(player, step))
		default:
			_, err = fmt.Fprintln(out, step, plaintext.Line(player.Line(e)))
		}
	}
}

type traceLine struct {
	Step  int          `json:"step"`
	At    int64        `json:"at_ns"`
	Node  string       `json:"node"`
	Kind  string       `json:"kind"`
	Peer  string       `json:"peer,omitempty"`
	Fault plan.FaultID `json:"fault,omitempty"`
	Text  string       `json:"text"`
}

func newTraceLine(player *replay.Player, step int) traceLine {
	p := player.Record.Plan
	e := &player.Record.Trace[step]
	line := traceLine{Step: step, At: int64(e.At), Node: p.Name(e.Actor), Kind: e.Kind.String(), Fault: e.Fault, Text: e.Describe(p, player.Message)}
	if e.Kind.IsMessage() {
		line.Peer = p.Name(e.Peer)
	}
	return line
}

func (a *app) printStates(ctx context.Context, out io.Writer, player *replay.Player, actors []plan.ID, until int) error {
	p := player.Record.Plan
	for _, actor := range actors {
		state, divergence, err := player.State(ctx, actor, until)
		if err != nil {
			return err
		}
		step := until
		if divergence != nil {
			f := divergence.Finding(p)
			fmt.Fprintf(a.stderr, "%s\n%s\n", plaintext.Line(f.Summary), indented(f.Detail, "  "))
			a.verdict = finding.Inconclusive
			step = divergence.Step
		}
		if a.json {
			_ = printJSON(out, struct { // Flush meets the same error.
				Step  int    `json:"step"`
				Node  string `json:"node"`
				State string `json:"state"`
			}{step, p.Name(actor), state})
		} else {
			fmt.Fprintf(out, "%s after step %d, at %v:\n%s\n", p.Name(actor), step, timeOf(player.Record, step), indented(state, "  "))
		}
	}
	return nil
}

func timeOf(rec *record.Record, step int) plan.Duration {
	if step < 0 {
		return 0
	}
	return plan.Duration(rec.Trace[step].At)
}
