package jepsen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/record"
)

// stages are the types of an event.
var stages = []string{"invoke", "ok", "fail", "info"}

// event is one map of a file. A field that it lacks is nil. All of it lasts only until the next is read.
type event struct {
	line                                       int
	process, stage, f, value, key, index, time *value
	fields                                     value
	// outcome is what a completion says.
	outcome record.Outcome
}

func (e *event) parse(line int, fields value) error {
	*e = event{line: line, fields: fields}
	if fields.kind != mapKind {
		return malformed(line, "%s is not an event, which is a map with a process, a type and an f", brief(fields.String()))
	}
	for i := 0; i < len(fields.items); i += 2 {
		name := fields.items[i].name()
		field := e.field(name)
		if field == nil {
			continue
		}
		if *field != nil {
			return malformed(line, "this event has the field %s twice", name)
		}
		*field = &fields.items[i+1]
	}
	if e.stage == nil {
		return malformed(line, "this event has no type")
	}
	return nil
}

func (e *event) field(name string) **value {
	switch name {
	case "process":
		return &e.process
	case "type":
		return &e.stage
	case "f":
		return &e.f
	case "value":
		return &e.value
	case "key":
		return &e.key
	case "index":
		return &e.index
	case "time":
		return &e.time
	}
	return nil
}

// orNil takes a missing field for nil, as Clojure does.
func orNil(field *value) value {
	if field == nil {
		return value{}
	}
	return *field
}

// call is what every model knows of an operation: an invocation and the next event of its process.
type call struct {
	linear.Call
	f       string
	outcome record.Outcome
	// lastLine is 0 without a completion.
	line, lastLine int
	// index is the :index of its last event, or else that event's place in the file, as in Jepsen.
	index int64
	// overlaps says that its process was still running another, and so gives it no place in an order.
	overlaps bool
}

func (c *call) source() string {
	switch {
	case c.Unknown:
		return fmt.Sprintf("from line %d on", c.line)
	case c.line == c.lastLine:
		return fmt.Sprintf("line %d, index %d", c.line, c.index)
	}
	return fmt.Sprintf("lines %d to %d", c.line, c.lastLine)
}

// process is what pairing knows of one.
type process struct {
	// open lists the operations that it is running. Only Elle allows more than one.
	open []int
	// idleSince is the place after its last completion.
	idleSince int
	// idleTime is the :time of that completion.
	idleTime int64
}

// pairing gathers operations from events.
type pairing struct {
	model     *Model
	recorder  recorder
	calls     []call
	processes map[int64]*process
	// names holds one copy of each :f, which would otherwise keep the file's text in memory.
	names map[string]string
	event event
	// places counts the clients' events.
	places, nemesisEvents int
	firstIndex, lastIndex int64
	firstTime, lastTime   int64
	// unnamed is the latest number that stands in for a missing process.
	unnamed int64
	// exported says that Faultline wrote the file.
	exported bool
	// forgiven holds the completions to take for an :info.
	forgiven map[completion]bool
}

func newPairing(m *Model) *pairing {
	return &pairing{model: m, recorder: m.newRecorder(m), processes: map[int64]*process{}, names: map[string]string{}}
}

func (p *pairing) take(line int, fields value) error {
	e := &p.event
	err := e.parse(line, fields)
	if err != nil {
		return err
	}
	if p.places+p.nemesisEvents == 0 {
		_, p.exported = fields.field(workloadField)
	}
	stage := e.stage.name()
	if e.process == nil && p.model.level == "" {
		return malformed(line, "this event has no process")
	}
	number, isClient := p.processNumber()
	f := orNil(e.f).name()
	err = p.noteIndex(e, stage == "invoke" || !isClient)
	anyF := p.model.functions == nil
	known := slices.Contains(p.model.functions, f)
	switch {
	case err != nil:
		return err
	case !isClient && e.process.name() != "nemesis" && (known || anyF && stage != "info"):
		return malformed(line, "the process %s is not an integer; only the nemesis may have a name", brief(e.process.String()))
	case !isClient:
		p.nemesisEvents++
		return nil
	case !slices.Contains(stages, stage):
		return malformed(line, "the type %s is not invoke, ok, fail or info", brief(e.stage.String()))
	case !anyF && e.f == nil:
		return malformed(line, "this event has no f, which only a transaction may lack; is %s the right model?", p.model.Name)
	case !anyF && !known:
		return malformed(line, "the model %s has no operation %s, only %s; is it the right model?",
			p.model.Name, brief(e.f.String()), strings.Join(p.model.functions, ", "))
	case stage == "invoke":
		err = p.invoke(number, f, p.places)
	default:
		err = p.complete(number, f, stage)
	}
	if err == nil && e.index == nil {
		err = p.noteTime(p.process(number), stage)
	}
	p.places++
	return err
}

// processNumber returns that of the event's client. Elle's examples name none: then each
// operation gets a negative number of its own, and a completion belongs to the invocation before it.
func (p *pairing) processNumber() (number int64, isClient bool) {
	if p.event.process != nil {
		return p.event.process.integer()
	}
	if p.unnamed == 0 || len(p.process(p.unnamed).open) == 0 {
		p.unnamed--
	}
	return p.unnamed, true
}

// noteIndex refuses a file that is two histories end to end, which shows where :index starts again.
func (p *pairing) noteIndex(e *event, couldBeFirst bool) error {
	index := int64(p.places + p.nemesisEvents)
	isFirst := index == 0
	given := e.index != nil && e.index.kind == integerKind
	if given {
		index = e.index.number
	}
	if isFirst {
		p.firstIndex = index
	} else if given && couldBeFirst && index <= p.firstIndex && index < p.lastIndex {
		return secondTest(e.line, fmt.Sprintf("the index starts again at %d", index))
	}
	p.lastIndex = index
	return nil
}

// noteTime tells a second test where there is no :index. Within one test :time can run back
// a little, but not by half of the test, and to before a process's own last completion.
func (p *pairing) noteTime(caller *process, stage string) error {
	e := &p.event
	if e.time == nil || e.time.kind != integerKind {
		return nil
	}
	now := e.time.number
	if p.places == 0 {
		p.firstTime = now
	}
	if stage != "invoke" {
		caller.idleTime = now
	} else if caller.idleSince > 0 && now < caller.idleTime && now < p.firstTime/2+p.lastTime/2 {
		return secondTest(e.line, fmt.Sprintf("the time starts again at %d", now))
	}
	p.lastTime = max(p.lastTime, now)
	return nil
}

func secondTest(line int, sign string) error {
	return malformed(line, "this event belongs to a second test, since %s; give each test a file of its own", sign)
}

func (p *pairing) process(number int64) *process {
	found := p.processes[number]
	if found == nil {
		found = &process{}
		p.processes[number] = found
	}
	return found
}

func (p *pairing) invoke(number int64, f string, place int) error {
	e := &p.event
	caller := p.process(number)
	overlaps := len(caller.open) > 0
	if overlaps && p.model.level == "" {
		return malformed(e.line, "process %d invokes again, while its operation of line %d is open", number, p.calls[caller.open[0]].line)
	}
	if len(caller.open) == mostOpen {
		return malformed(e.line, "process %d invokes again, while %d of its operations are open", number, mostOpen)
	}
	if overlaps {
		// Two that are alike cannot be told apart, so each may have begun with the first.
		place = p.calls[caller.open[0]].Call.Call
	}
	if len(p.calls) == mostOperations {
		return malformed(e.line, "the file holds more than %d operations", mostOperations)
	}
	name, seen := p.names[f]
	if !seen {
		name = strings.Clone(f)
		p.names[name] = name
	}
	caller.open = append(caller.open, len(p.calls))
	timing := linear.Call{Process: int(number), Call: place, Unknown: true}
	p.calls = append(p.calls, call{Call: timing, f: name, outcome: record.Unknown, line: e.line, index: p.lastIndex, overlaps: overlaps})
	return p.recorder.invoke(e)
}

func (p *pairing) complete(number int64, f, stage string) error {
	e := &p.event
	caller := p.process(number)
	if len(caller.open) == 0 && p.model.level == "" {
		return malformed(e.line, "process %d completes an operation that it never invoked", number)
	}
	if len(caller.open) == 0 {
		// Elle takes a completion alone. It began at some time after its process was last heard of.
		err := p.invoke(number, f, caller.idleSince)
		if err != nil {
			return err
		}
	}
	at := 0
	if len(caller.open) > 1 {
		at = slices.IndexFunc(caller.open, func(id int) bool { return p.recorder.couldComplete(id, e) })
	}
	if at < 0 {
		return malformed(e.line, "process %d has several operations open, from line %d on, and this completes none of them", number, p.calls[caller.open[0]].line)
	}
	id := caller.open[at]
	c := &p.calls[id]
	if c.f != f && c.f != "" && f != "" {
		return malformed(e.line, "process %d completes a %s, but invoked a %s on line %d", number, brief(printable(f)), brief(printable(c.f)), c.line)
	}
	caller.open = slices.Delete(caller.open, at, at+1)
	caller.idleSince = p.places + 1
	c.Return = p.places
	c.lastLine = e.line
	c.index = p.lastIndex
	if p.forgiven[completion{c.lastLine, c.index}] {
		stage = "info"
	}
	switch stage {
	case "info":
		return p.recorder.abandon(id, e)
	case "ok":
		e.outcome = record.OK
	default:
		e.outcome = record.Failed
	}
	c.outcome = e.outcome
	c.Unknown = false
	return p.recorder.complete(id, e)
}
