package jepsen

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/workloads"
)

// ModelOf returns the model that reads the export of a workload.
func ModelOf(workload string) (*Model, error) {
	for i := range models {
		if models[i].workload == workload && workload != "" {
			return &models[i], nil
		}
	}
	return nil, fmt.Errorf("the workload %q has no model", workload)
}

// moment is the call or the return of an operation, at a place in the trace.
type moment struct {
	place, id int
	returns   bool
}

// note is the start or the end of a fault.
type note struct {
	at   time.Duration
	text string
}

type exporter struct {
	rec   *record.Record
	out   *bufio.Writer
	index int
	// crashes counts each client's unknown outcomes, after each of which Jepsen wants a new process.
	crashes map[plan.ID]int
}

// Export writes a run's history as Jepsen's EDN: one map a line, with each key
// and value as a tuple, and the faults as events of the nemesis.
func Export(w io.Writer, rec *record.Record) error {
	logged := make([]int, len(rec.History))
	for place, id := range linear.LogOrder(rec) {
		logged[id] = place + 1
	}
	e, notes := exporter{rec: rec, out: bufio.NewWriter(w), crashes: map[plan.ID]int{}}, faultNotes(rec)
	for _, m := range moments(rec) {
		o := &rec.History[m.id]
		at, fields := o.Start, e.event(o, "invoke", e.argument(o.Op))
		if m.returns {
			at, fields = o.End, e.completion(o)
		} else if logged[m.id] > 0 {
			fields += fmt.Sprintf(", :%s %d", loggedField, logged[m.id])
		}
		for ; len(notes) > 0 && notes[0].at <= at; notes = notes[1:] {
			e.write(notes[0].at, notes[0].text)
		}
		e.write(at, fields)
	}
	for _, n := range notes {
		e.write(n.at, n.text)
	}
	return e.out.Flush()
}

func moments(rec *record.Record) (all []moment) {
	for id := range rec.History {
		o := &rec.History[id]
		if all = append(all, moment{place: o.Call, id: id}); o.Result.Outcome != record.Unknown || o.Return < len(rec.Trace) {
			all = append(all, moment{place: o.Return, id: id, returns: true})
		}
	}
	slices.SortStableFunc(all, func(a, b moment) int { return a.place - b.place })
	return all
}

func faultNotes(rec *record.Record) (notes []note) {
	for _, fault := range rec.Faults {
		if fault.Started {
			const form = ":type :info, :process :nemesis, :f :%s-%s, :value %q"
			notes = append(notes,
				note{fault.Start, fmt.Sprintf(form, "start", fault.Kind, fault.Summary)},
				note{fault.End, fmt.Sprintf(form, "stop", fault.Kind, fault.Summary)})
		}
	}
	slices.SortStableFunc(notes, func(a, b note) int { return cmp.Compare(a.at, b.at) })
	return notes
}

func (e *exporter) write(at time.Duration, fields string) {
	_, _ = fmt.Fprintf(e.out, "{:index %d, :time %d, %s}\n", e.index, at, fields) // Flush reports a failure.
	e.index++
}

func (e *exporter) event(o *record.Operation, stage, value string) string {
	f := o.Op.Kind.String()
	if o.Op.Kind == plan.Append && e.rec.Plan.Workload.Name == workloads.Set {
		f = "add"
	}
	process := int(o.Client-plan.FirstClient) + e.crashes[o.Client]*len(e.rec.Plan.Clients)
	return fmt.Sprintf(":type :%s, :process %d, :f :%s, :value [%d %s]", stage, process, f, o.Op.Key, value)
}

func (*exporter) argument(op plan.Op) string {
	switch op.Kind {
	case plan.Read:
		return "nil"
	case plan.CAS:
		return fmt.Sprintf("[%s %s]", orNil(op.Old), orNil(op.Value))
	case plan.Transfer:
		return fmt.Sprintf("{:from %d, :to %d, :amount %d, :cheque %d}", op.From, op.To, op.Value, op.Old)
	}
	return strconv.FormatInt(op.Value, 10)
}

func (e *exporter) completion(o *record.Operation) string {
	value, values, extra := e.argument(o.Op), o.Result.Values, ""
	switch register := e.rec.Plan.Workload.Name == workloads.Register; {
	case o.Op.Kind != plan.Read || o.Result.Outcome != record.OK:
		if len(values) > 0 {
			extra = fmt.Sprintf(", :%s %v", replyField, values)
		}
	case register && len(values) == 1:
		value = strconv.FormatInt(values[0], 10)
	case !register || len(values) > 1:
		value = fmt.Sprint(values)
	}
	switch o.Result.Outcome {
	case record.OK:
		return e.event(o, "ok", value) + extra
	case record.Failed:
		return e.event(o, "fail", value) + ", :" + refusedField + " true" + extra
	}
	fields := e.event(o, "info", value) + ", :error :timeout"
	e.crashes[o.Client]++
	return fields
}

func orNil(value int64) string {
	if value == 0 {
		return "nil"
	}
	return strconv.FormatInt(value, 10)
}
