package lifecycle

import (
	"context"

	"github.com/faultline/faultline/harness/internal/replay"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
)

// Player returns a player of the record.
func (h *Harness) Player(rec *record.Record) (*replay.Player, error) {
	proto, err := h.Protocols.Find(rec.Plan.Protocol)
	if err != nil {
		return nil, err
	}
	message := func(e record.Event) string { return proto.DescribeMessage(rec.Plan, e) }
	return &replay.Player{Record: rec, Program: h.Program, Message: message}, nil
}

// CheckDeterminism feeds a simulation's nodes their recorded inputs again, and notes in the record whether they
// did the same. A container's journal is full of real signatures, and waits for "faultline replay".
func (h *Harness) CheckDeterminism(ctx context.Context, rec *record.Record) error {
	proto, err := h.Protocols.Find(rec.Plan.Protocol)
	if err != nil {
		return err
	}
	if rec.Rerun != nil || rec.Runtime != runtime.Sim || !proto.Capabilities().Has(plan.Replay) {
		return nil
	}
	// A step that hung would hang again, and take seconds to say so.
	for range rec.Each(record.Hang) {
		return nil
	}
	player, err := h.Player(rec)
	if err != nil {
		return err
	}
	d, err := player.Verify(ctx)
	if err == nil {
		rec.Rerun = d.Rerun()
	}
	return err
}
