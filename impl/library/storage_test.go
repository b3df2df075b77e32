package library_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/impl/library"
	"github.com/faultline/faultline/impl/node"
	"github.com/faultline/faultline/impl/operator"
)

func (m *machine) sync(times int) {
	for range times {
		m.Step(record.Event{Kind: record.Synced, Num: 1})
		m.runUntil(0)
	}
}

func TestAMapShowsEachWriteAfterItsOwnSync(t *testing.T) {
	var words *library.Map[int, string]
	state := func(words *library.Map[int, string]) string {
		return fmt.Sprintf("%d..%d %q", words.First(), words.Last(), words.Get(3))
	}
	m := boot(t, script(func(h *library.Host) {
		words = library.OpenMap[int, string](h, 16)
		node.Check(words.PutAll([]string{"three", "a", "two"}, func(word string) int { return len(word) }))
		node.Check(words.Put(3, "new"))
		node.Check(words.DeleteRange(4, 5))
		node.Check(words.DeleteRange(3, 1))
		fmt.Fprint(h, state(library.OpenMap[int, string](h, 16)))
	}))
	for _, want := range []string{`0..0 ""`, `1..5 "two"`, `1..5 "new"`, `1..3 "new"`} {
		if state(words) != want {
			t.Errorf("the map is %s, want %s", state(words), want)
		}
		m.sync(1)
	}
	m.expect(t, record.Log, `1..3 "new"`)
}

func TestAMapRefusesWhatItCannotEncode(t *testing.T) {
	m := boot(t, script(func(h *library.Host) { fmt.Fprint(h, library.OpenMap[int, func()](h, 16).Put(1, nil)) }))
	m.expect(t, record.Log, "cannot store a value in table 16: json: unsupported type: func()")
}

func TestAMapRefusesWhatARestartWouldChange(t *testing.T) {
	type chain struct {
		At   time.Time
		Next *chain
	}
	type hidden struct{ term uint64 }
	for want, use := range map[string]func(h *library.Host) error{
		"unexported field library_test.hidden.term": func(h *library.Host) error {
			return library.OpenMap[int, []*hidden](h, 16).Put(1, []*hidden{{term: 1}})
		},
		"interface fmt.Stringer": func(h *library.Host) error { return library.OpenFiles[fmt.Stringer](h, 16).Create("a", nil).Close() },
		"not UTF-8":              func(h *library.Host) error { return library.OpenMap[string, int](h, 16).Put("\xff", 1) },
		"<nil>": func(h *library.Host) error {
			return library.OpenMap[string, chain](h, 16).Put("\ufffd \\ufffd", chain{})
		},
	} {
		m := boot(t, script(func(h *library.Host) {
			defer func() { fmt.Fprint(h, recover()) }()
			fmt.Fprint(h, use(h))
		}))
		if want == "<nil>" {
			m.sync(1)
		}
		said := m.data(record.Log)
		if len(said) == 0 || !strings.Contains(said[0], want) {
			t.Errorf("the map said %q, want %q", said, want)
		}
	}
}

func TestOnlyAFallibleMapFailsAndOnlyForAWhile(t *testing.T) {
	m := boot(t, func(h *library.Host) library.Handlers {
		fallible, safe := library.OpenMap[int, int](h, 16).Fallible(), library.OpenMap[int, int](h, 17)
		return library.Handlers{Message: func(library.Message) { fmt.Fprint(h, fallible.Put(1, 1), safe.Put(1, 1), fallible.Last()) }}
	})
	for _, command := range []string{operator.FailWritesCommand, operator.AllowWritesCommand} {
		m.Step(record.Event{Kind: record.Action, Data: []byte(command)})
		m.Step(record.Event{Kind: record.Receive, Peer: 1})
		m.sync(len(m.data(record.Log)) + 1)
	}
	m.expect(t, record.Log, "no space left on device <nil> 0", "<nil> <nil> 1")
}

func TestAFileAppearsOnlyWhenItIsClosed(t *testing.T) {
	m := boot(t, script(func(h *library.Host) {
		files := library.OpenFiles[int](h, 16)
		a, b, cancelled := files.Create("a", 1), files.Create("b", 2), files.Create("c", 3)
		fmt.Fprint(a, "kept")
		fmt.Fprint(h, files.List(), cancelled.Cancel(), cancelled.Close(), b.Close(), a.Close())
		files = library.OpenFiles[int](h, 16)
		_, data, _ := files.Open("a")
		_, _, err := files.Open("c")
		fmt.Fprintf(h, "%v %s, %v", files.List(), node.Must(io.ReadAll(data)), err)
	}))
	m.sync(2)
	m.expect(t, record.Log, "[] <nil> <nil> <nil> <nil>", `[2 1] kept, open "c": file does not exist`)
}

func waitForEver(stop chan struct{}) { <-stop }

func TestAStuckNodeSaysWhatItIsDoing(t *testing.T) {
	m := boot(t, func(h *library.Host) library.Handlers {
		stop := make(chan struct{})
		go waitForEver(stop)
		go waitForEver(stop)
		fmt.Fprint(h, "long ago")
		time.AfterFunc(9*time.Second, func() { fmt.Fprint(h, "lately") })
		return library.Handlers{Close: func() { close(stop) }}
	})
	if m.String() != "running" {
		t.Errorf("at its start the node's state is %q", m.String())
	}
	m.runUntil(16 * time.Second)
	m.Step(record.Event{Kind: record.Receive, At: 16 * time.Second, Peer: 1})
	if state := m.String(); !strings.Contains(state, "2 in library_test.waitForEver:") || !strings.HasSuffix(state, "\nlog: lately") || strings.Contains(state, "long ago") {
		t.Errorf("the node's state is %q", state)
	}
}
