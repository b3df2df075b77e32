package jepsen

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/faultline/faultline/checker/linear"
	"github.com/faultline/faultline/harness/finding"
)

// staleReads holds one history in each way of writing it. Process 1 reads 3, which
// a write of 4 had replaced; with "READ" as 4 it is linearizable.
var staleReads = map[string]string{
	"EDN lines": `{:process 0, :type :invoke, :f :write, :value 3}
{:process 0, :type :ok, :f :write, :value 3}
{:process :nemesis, :type :info, :f :start, :value [:isolated {"n1" #{"n2"}}]}
{:process 0, :type :invoke, :f :cas, :value [3 4]}
{:process 0, :type :ok, :f :cas, :value [3 4]}
{:process 1, :type :invoke, :f :read, :value nil}
{:process 1, :type :ok, :f :read, :value READ}
`,
	"tagged EDN in a list": `; A comment (with a bracket
(#jepsen.history.Op{:process 0 :type :invoke :f :write :value 3N :time 1.5E3} #jepsen.history.Op{:process 0 :type :ok :f :write :value +3}
 #_{:process 7 :type :ok :f :read :value 9}
 #jepsen.history.Op {:process 0 :type :invoke :f :cas :value (3 4)}
 {:process 0 :type :ok :f :cas :value [3 4] :at #inst "2020-01-01" :note "a \"}\" \u00e9" :error [#object[Foo 0x1f "x"] \} 1/2 ##NaN #"\d" #<Conn a b> #:a{:b c}]}
 {:process 1 :type :invoke :f :read} {:process 1 :type :ok :f :read :value READ})`,
	"tuples": `[{:process 0 :type :invoke :f :write :value [:a 3]} {:process 0 :type :ok :f :write :value [:a 3]}
{:process 0 :type :invoke :f :cas :value [:a [3 4]]} {:process 0 :type :ok :f :cas :value [:a [3 4]]}
{:process 0 :type :invoke :f :write :value [:b 3]} {:process 0 :type :ok :f :write :value [:b 3]}
{:process 1 :type :invoke :f :read :value [:a nil]} {:process 1 :type :ok :f :read :value [:a READ]}]`,
	"pairs as values": `{:process 0 :type :invoke :f :write :value [0 3]} {:process 0 :type :ok :f :write :value [0 3]}
{:process 0 :type :invoke :f :cas :value [[0 3] [0 4]]} {:process 0 :type :ok :f :cas :value [[0 3] [0 4]]}
{:process 1 :type :invoke :f :read :value nil} {:process 1 :type :ok :f :read :value [0 READ]}`,
	"JSON": `[
 {"process": 0, "type": "invoke", "f": "write", "value": 3}, {"process": 0, "type": "ok", "f": "write", "value": 3},
 {"process": "nemesis", "type": "info", "f": "start", "value": {"n1": [true]}},
 {"process": 0, "type": "invoke", "f": "cas", "value": [3.0, 4]}, {"process": 0, "type": "ok", "f": "cas", "value": [3, 4]},
 {"process": 1, "type": "invoke", "f": "read", "value": null}, {"process": 1, "type": "ok", "f": "read", "value": READ}
]`,
	"JSON Lines": `{"process":0,"type":"invoke","f":"write","value":"3"}
{"process":0,"type":"ok","f":"write","value":"3"}

{"process":"0","type":":invoke","f":":cas","value":["3","4"]}
{"process":0,"type":"ok","f":"cas","value":["3","4"]}
{"process":1,"type":"invoke","f":"read"}
{"process":1,"type":"ok","f":"read","value":"READ"}`,
	"text log": `[main] INFO  jepsen.core - Worker 0 starting
INFO  jepsen.util - 0	:invoke	:write	3
INFO  jepsen.util - 0   :ok     :write  3
INFO  jepsen.util - :nemesis	:info	:start	"Cut off {:n2
2020-01-01 10:00:00,123{GMT}	INFO	[jepsen worker 0] jepsen.util: 0	:invoke	:cas	[3 4]
0	:ok	:cas	[3 4]
INFO  jepsen.util - 2	:invoke	:write	9
INFO  jepsen.util - 2	:info	:write	:timed-out	indeterminate: (read timed out
INFO [2020-01-01 10:00:01,000] jepsen worker 1 - jepsen.print 1	:invoke	:read	nil
INFO  jepsen.util - 1	:ok	:read	READ
`,
}

// judgeText takes a model's name, which a level or an initial value may follow.
func judgeText(t *testing.T, model, text string) Result {
	t.Helper()
	name, setting, _ := strings.Cut(model, " ")
	m := mustFind(t, name)
	var err error
	if slices.Contains(Consistencies(), setting) {
		err = m.SetConsistency(setting)
	} else if setting != "" {
		err = m.SetInitial(setting)
	}
	if err != nil {
		t.Fatal(err)
	}
	h, err := m.Read(strings.NewReader(text))
	if err != nil {
		t.Fatalf("%v in\n%.2000s", err, text)
	}
	return mustCheck(t, h, linear.Options{Independent: true})
}

// Every kind of token must survive being cut by the end of the window.
func TestEventsMayCrossTheWindow(t *testing.T) {
	for name, text := range staleReads {
		text = strings.ReplaceAll(text, "READ", "3")
		eventsIfCutAt := func(cut int) (events string) {
			take := func(line int, event value) error {
				events += fmt.Sprintln(line, event)
				return nil
			}
			r := ednReader{source: source{text: text[:cut], file: strings.NewReader(text[cut:]), line: 1}, json: strings.HasPrefix(name, "JSON")}
			read := r.events
			if name == "text log" {
				read = func(take sink) error { return readLog(&r.source, take) }
			}
			err := read(take)
			if err != nil {
				t.Fatalf("%s, cut after %d bytes: %v", name, cut, err)
			}
			return events
		}
		want := eventsIfCutAt(len(text))
		for cut := range len(text) {
			got := eventsIfCutAt(cut)
			if got != want || got == "" {
				t.Fatalf("%s, cut after %d bytes: got %s, want %s", name, cut, got, want)
			}
		}
	}
}

func TestFormats(t *testing.T) {
	for name, text := range staleReads {
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "READ", "3"))
		if err != nil {
			t.Fatal(err)
		}
		for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"), utf16} {
			if f := judgeText(t, "cas-register", strings.ReplaceAll(saved, "READ", "3")); f.Verdict != finding.Violation || len(f.Operations) != 3 {
				t.Errorf("%s: %s: %s", name, f.Verdict, f.Summary)
			}
		}
		if f := judgeText(t, "cas-register", strings.ReplaceAll(text, "READ", "4")); f.Verdict != finding.Pass {
			t.Errorf("%s: %s: %s", name, f.Verdict, f.Summary)
		}
	}
}

// logOf expands "0 write 3", an operation that succeeds at once, and leaves other lines alone.
func logOf(lines ...string) string {
	var log strings.Builder
	for _, line := range lines {
		process, rest, _ := strings.Cut(line, " ")
		if request, answer, answered := strings.Cut(rest, " = "); answered {
			f, _, _ := strings.Cut(request, " ")
			line = fmt.Sprintf("%s :invoke :%s\n%[1]s :ok :%[3]s %s", process, request, f, answer)
		} else if rest[0] != ':' {
			line = fmt.Sprintf("%s :invoke :%s\n%[1]s :ok :%[2]s", process, rest)
		}
		log.WriteString(line + "\n")
	}
	return log.String()
}

func TestModels(t *testing.T) {
	for _, c := range []struct {
		model string
		valid bool
		lines []string
	}{
		{"cas-register", true, []string{"0 read nil", "0 cas [nil 0]", "0 read nil = 0"}},
		{"cas-register", false, []string{"0 write 0", "0 read nil"}},
		{"cas-register", false, []string{`0 write 1`, `0 read nil = "1"`}},
		{"cas-register", true, []string{"0 write 1", "0 write nil", "0 read nil"}},
		{"cas-register", true, []string{"0 write #{1 2}", "0 read nil = #{2 1}"}},
		{"cas-register", true, []string{"0 write 1", "0 :invoke :cas [1 2]", "0 :fail :cas [1 2]", "0 read nil = 1"}},
		{"cas-register", true, []string{"0 write [nil 4] = [1 4]", "0 cas [[1 4] [nil 5]] = [[1 4] [2 5]]", "0 read [nil nil] = [2 5]"}},
		{"cas-register", false, []string{"0 write [7 1] = [7 2]", "0 read [7 nil] = [7 1]"}},
		{"cas-register", true, []string{"0 write [nil 3] = [1 3]", "1 :invoke :write [nil 4]", "0 read [nil nil] = [2 4]"}},
		{"cas-register", false, []string{"0 write [nil 3] = [1 3]", "1 :invoke :write [nil 4]", "0 read [nil nil] = [2 4]", "0 read [nil nil] = [3 4]"}},
		{"cas-register", false, []string{"0 write [nil 3] = [1 3]", "0 read [nil nil] = [2 4]", "1 :invoke :write [nil 4]"}},
		{"cas-register", true, []string{"0 cas [:k nil 1]", "0 read [:k nil] = [:k 1]"}},
		{"cas-register", false, []string{"0 cas [:k nil 1]", "0 read [:k nil]"}},
		{"cas-register", true, []string{"0 write 1 = nil", "0 read nil = 1"}},
		{"cas-register 0", true, []string{"0 read nil = 0", "0 cas [0 1]", "0 write 0", "0 read nil = 0", "0 write nil", "0 read nil"}},
		{"cas-register 0", false, []string{"0 read nil"}},
		{"cas-register 0", false, []string{"0 write 1", "0 read nil = 0"}},
		{"cas-register empty", true, []string{`0 read nil = "empty"`}},
		{"kv a", true, []string{`0 append "b"`, `0 get nil = "ab"`}},
		{"kv", false, []string{`0 put "a"`, `0 get nil`}},
		{"cas-register", false, []string{"0 :invoke :write 1", "0 :fail :write 1", "1 read nil = 1"}},
		{"cas-register", true, []string{"0 :invoke :write 1", "1 write 2", "1 read nil = 2", "1 read nil = 1"}},
		{"cas-register", false, []string{"0 :invoke :write 1", "0 :info :write nil", "1 read nil = 1", "1 write 2", "1 read nil = 1"}},
		{"kv", true, []string{`0 get [1 nil] = [1 ""]`, `0 put [1 "a"]`, `0 append [1 "b"]`, `0 append [2 "c"]`, `0 get [1 nil] = [1 "ab"]`}},
		{"kv", false, []string{`0 put "a"`, `0 append "b"`, `0 get nil = "a"`}},
		{"mutex", true, []string{"0 acquire nil", "0 :invoke :release nil", "1 acquire nil"}},
		{"mutex", false, []string{"0 acquire nil", "1 acquire nil"}},
		{"mutex", false, []string{"0 release nil"}},
		{"mutex", true, []string{"0 acquire [:a nil]", "1 acquire [:b nil]"}},
		{"multi-register", true, []string{"0 txn [[:read :x 0] [:write :y 1] [:read :y 1]]", "0 txn [[:read :x nil]]"}},
		{"multi-register", false, []string{"0 txn [[:write :y 0]]", "0 txn [[:read :y nil]]"}},
		{"multi-register 5", true, []string{"0 txn [[:r :x 5]]"}},
		{"multi-register 5", false, []string{"0 txn [[:r :x nil]]"}},
		{"multi-register", true, []string{"0 :invoke :txn [[:r :x 5] [:w :x 1]]", "1 txn [[:r :x 1]]"}},
		{"multi-register", false, []string{"0 :invoke :txn [[:write :x 1] [:write :y 1]]", "1 txn [[:read :x nil] [:read :y nil]] = [[:read :x 1] [:read :y 0]]"}},
		{"multi-register", true, []string{"0 txn [1 [[:write :x 1]]]", "0 txn [2 [[:read :x 0]]]"}},
		{"set", true, []string{"0 add :a", "0 add :b", "0 read nil = #{:b :a}"}},
		{"set", false, []string{"0 add :a", "0 add :b", "0 read nil = #{:b}"}},
		{"set", false, []string{"0 add :a", "0 read nil"}},
		{"set", true, []string{"0 add 1", "0 add 1", "0 read nil = (1)", "0 read nil = [1 1]"}},
		{"set", false, []string{"0 add 1", "0 add 2", "0 add 2", "0 read nil = [1 1 2]"}},
		{"set", true, []string{"0 add [:k 1]", "0 add [:l 2]", "0 read [:l nil] = [:l #{2}]", "0 read [:k nil] = [:k #{1}]"}},
		{"bank", true, []string{"0 read nil = {0 10, 1 0}", "0 transfer {:from 0 :to 1 :amount 10}", "0 read nil = {1 10}"}},
		{"bank", true, []string{"0 read [1 nil] = [1 [5 5]]", "0 read [2 nil] = [2 [1 1 1]]"}},
		{"bank", false, []string{"0 read nil = {0 10, 1 0}", "0 read nil = {0 10, 1 1}"}},
		{"bank", false, []string{"0 read nil = {0 11, 1 -1}"}},
		{"bank", true, []string{"0 read nil = {0 5M, 1 5.0}", "0 transfer [0 1]", "0 read nil = {0 4.00M, 1 6}"}},
		{"bank", false, []string{"0 read nil = {0 10, 1 nil}"}},
		{"bank", false, []string{"0 read nil", "0 read nil = {0 10}"}},
		{"append", false, []string{"0 append 1", "0 append 2", "0 read nil = [2 1]"}},
	} {
		f := judgeText(t, c.model, logOf(c.lines...))
		if f.Verdict != map[bool]finding.Verdict{true: finding.Pass, false: finding.Violation}[c.valid] {
			t.Errorf("%s %q: %s: %s", c.model, c.lines, f.Verdict, f.Summary)
		}
	}
}

func TestNothingReadIsInconclusive(t *testing.T) {
	for model, write := range map[string]string{
		"cas-register": "write 1", "kv": "put 1", "set": "add 1", "append": "append 1", "bank": "transfer {:from 0 :to 1 :amount 1}",
		"multi-register": "txn [[:w 1 1]]", "rw-register": "txn [[:w 1 1]]", "list-append": "txn [[:append 1 1]]",
	} {
		f := judgeText(t, model, logOf("0 "+write))
		if f.Verdict != finding.Inconclusive || f.Cause != "nothing read" {
			t.Errorf("%s: %s: %s", model, f.Verdict, f.Summary)
		}
	}
}

func TestASetThatWasNotReadAfterAnAddIsInconclusive(t *testing.T) {
	for _, lines := range [][]string{
		{"0 read nil = #{}", "0 add 1", "0 :invoke :read nil"},
		{"0 add [:k 1]", "0 add [:l 1]", "0 read [:k nil] = [:k #{1}]"},
	} {
		f := judgeText(t, "set", logOf(lines...))
		if f.Verdict != finding.Inconclusive || !strings.Contains(f.Summary, "the add of 1 (lines 3 to 4)") {
			t.Errorf("%q: %s: %s", lines, f.Verdict, f.Summary)
		}
	}
}

func TestLikelyCauses(t *testing.T) {
	failed := func(request string) string { return "2 :invoke :" + request + "\n2 :fail :" + request }
	for _, c := range []struct {
		model, want string
		lines       []string
	}{
		{"cas-register", "give --initial 0.", []string{"0 cas [0 1]"}},
		{"rw-register", "give --initial 0.", []string{"0 txn [[:r :x 0]]"}},
		{"cas-register", "saw 0, which no operation had written.", []string{"0 write 1", "0 read nil = 0"}},
		{"cas-register", "it must mark that :fail.", []string{"0 :invoke :write 1", "1 read nil = 1", "1 read nil"}},
		{"cas-register", "(lines 3 to 4) had replaced 1 before process 1's read (lines 5 to 6) began.", []string{"0 write 1", "0 write 2", "1 read nil = 1"}},
		{"cas-register", "a time-out must be :info.", []string{"0 write 1", "0 write 2", failed("write 1"), "1 read nil = 1"}},
		{"set", "1 was added (lines 1 to 2) and no later read shows it.", []string{"0 add 1", "1 read nil = #{}"}},
		{"set", "except for set-full with :linearizable? true.", []string{"0 add 1", "1 read nil = #{}", "1 read nil = #{1}"}},
		{"set", "a time-out must be :info.", []string{failed("add 1"), "1 read nil = #{1}"}},
		{"list-append", "a time-out must be :info.", []string{failed("txn [[:append :x 1]]"), "1 txn [[:r :x [1]]]"}},
	} {
		f := judgeText(t, c.model, logOf(c.lines...))
		if !strings.Contains(f.Summary, "Likely cause") || !strings.HasSuffix(f.Summary, c.want) {
			t.Errorf("%q: %s", c.lines, f.Summary)
		}
	}
}

func TestFindingQuotesTheFile(t *testing.T) {
	f := judgeText(t, "kv", logOf(`0 put ["<b>" "a"]`, `0 put ["<b>" "<img src=x>"]`, `1 get ["<b>" nil] = ["<b>" "a"]`))
	if want := `On key "<b>", process 1: get → "a" (lines 5 to 6), which fits no order of the 1 operation around it.`; f.Summary != want {
		t.Errorf("got %s", f.Summary)
	}
	if page, err := f.Page(); err != nil || !strings.Contains(page, "lt;img src=x") || strings.Contains(page, `\u003cimg`) {
		t.Errorf("the page does not show the value as text (error %v)", err)
	}
}

func TestMalformedFilesNameTheLine(t *testing.T) {
	const edn, json = "{:process 0 :type :invoke :f :read}\n", `{"process":0,"type":"invoke","f":"read"}` + "\n"
	for _, c := range []struct{ model, text, want string }{
		{"cas-register", edn + "{:process 0 :type :ok\n :f :read", "line 2: this { is never closed"},
		{"cas-register", "[" + edn, "line 1: this [ is never closed"},
		{"cas-register", "[" + edn + "{:process 0\n" + edn + "]", "line 2: this { is closed by the ] on line 4"},
		{"cas-register", edn + "\n}", "line 3: this } closes nothing"},
		{"cas-register", edn + "{:process 0 :type}", "line 2: this map has a key without a value"},
		{"cas-register", edn + `{:value "a` + "\n}", "line 2: this string is never closed"},
		{"cas-register", edn + "{:value " + strings.Repeat("[", 1_000_000), "line 2: values are nested more than 100 deep"},
		{"cas-register", edn + strings.Repeat("#_", 1_000_000), "line 2: values are nested"},
		{"cas-register", edn + strings.Repeat("#a ", 1_000_000), "line 2: values are nested"},
		{"cas-register", edn + "stray", "line 2: stray is not an event"},
		{"cas-register", edn + "{:type :ok :f :read}", "line 2: this event has no process"},
		{"cas-register", edn + "{:process 0 :type :ok :f :read :value 1 :value 2}", "line 2: this event has the field value twice"},
		{"cas-register", edn + "{:process 0 :type :okay :f :read}", "line 2: the type :okay"},
		{"cas-register", edn + "{:process :c1 :type :ok :f :read}", "line 2: the process :c1 is not an integer"},
		{"cas-register", edn + edn, "line 2: process 0 invokes again"},
		{"cas-register", edn + "{:process 1 :type :ok :f :read}", "line 2: process 1 completes an operation that it never invoked"},
		{"cas-register", edn + "{:process 0 :type :ok :f :write}", "line 2: process 0 completes a write, but invoked a read on line 1"},
		{"cas-register", edn + "{:process 1 :type :invoke :f :write :val 3}", "line 2: this write has no value"},
		{"mutex", "\n" + edn, "line 2: the model mutex has no operation :read"},
		{"cas-register", json + `{"process":0,"type":"ok"`, "line 2: this { is never closed"},
		{"cas-register", "[" + json, "line 1: this [ is never closed"},
		{"cas-register", "[" + json + `,{"process":0 "type":"ok"}]`, "line 2: this is not JSON"},
		{"cas-register", json + "\n" + `{"value": nil}`, "line 3: this is not JSON"},
		{"cas-register", json + `{"value":` + strings.Repeat("[", 1_000_000), "line 2: values are nested"},
		{"cas-register", "0 :invoke :read nil\nINFO  jepsen.util - 0 :o", "line 2: a value is missing"},
		{"cas-register", "0 :invoke :read nil\nINFO  jepsen.util - 0\n", "line 2: a value is missing"},
		{"cas-register", "0 :invoke :read nil\n0 :okk :read 3", "line 2: the type :okk"},
		{"cas-register", "0 :invoke :read nil\nINFO  jepsen.util - 0 ok :read 3", "line 2: the type ok"},
		{"cas-register", logOf("0 read nil", "0 cas 3"), "line 3: a cas takes [from to]"},
		{"cas-register", logOf("0 read [1 nil]", "0 write 3"), "line 3: 3 is not a [key value] tuple"},
		{"cas-register", logOf("0 read [1 nil] = [2 5]"), "line 2: [2 5] is not a [key value] tuple for the key 1"},
		{"kv", logOf("0 get nil = {1 2}"), "line 2: the kv model holds strings"},
		{"multi-register", logOf("0 txn [[:append :x 1]]"), "line 1: [:append :x 1] is neither"},
		{"list-append", logOf("0 txn [[:w :x 1]]"), "line 1: [:w :x 1] is neither"},
		{"list-append", logOf("0 txn [[:append :x]]"), "line 1: [:append :x] is neither"},
		{"list-append", logOf("0 txn [[:r :x nil]] = [[:r :x 1]]"), "line 2: a read must return a list"},
		{"rw-register", logOf("0 write 3"), "line 1: a txn takes a list"},
		{"rw-register", logOf("0 txn [1 [[:w :x 1]]]", "0 txn [[:r :x 1]]"), "line 3: of [[:r :x 1]] and the value on line 1, only one"},
		{"cas-register", "{:process 0 :type :invoke}", "line 1: this event has no f"},
		{"bank", logOf("0 read nil = {0 1.5}"), "line 2: a balance is an integer"},
		{"cas-register", "{:process :nemesis :type :info :f :start}", "line 1: no operation of a client follows; the file holds only 1 event of the nemesis"},
		{"cas-register", "INFO  jepsen.util - :nemesis\t:info\t:start\tnil", "line 1: no operation of a client"},
		{"cas-register", logOf("0 write 1") + "INFO jepsen.core - Running test:\n" + logOf("0 read nil"), "line 4: this event belongs to a second test"},
		{"mutex", strings.Repeat("{:index 0 :process 0 :type :invoke :f :acquire}\n{:index 1 :process 0 :type :ok :f :acquire}\n", 2), "line 3: this event belongs to a second test"},
		{"mutex", strings.Repeat("{:time 5 :process 0 :type :invoke :f :acquire}\n{:time 90 :process 0 :type :ok :f :acquire}\n", 2), "line 3: this event belongs to a second test"},
		{"mutex", "{:index 7 :process 0 :type :invoke :f :acquire}\n{:index 8 :process 0 :type :ok :f :acquire}\n{:index 0 :process 0 :type :invoke :f :acquire}", "line 3: this event belongs to a second test"},
		{"cas-register", logOf("0 read [[:r 1 nil]] = [[:r 1 2]]"), "line 1: [[:r 1 nil]] is a transaction"},
		{"cas-register", logOf("0 cas [7 [nil [4 2]]] = [7 [2 [4 2]]]"), "line 2: the cas [2 [4 2]] has the form"},
		{"set", logOf("0 read nil = 5"), "line 2: a read must return a list"},
		{"bank", logOf("0 transfer {:from 0 :to 9 :amount 1 :cheque 0}"), "line 1: this transfer has no valid to"},
	} {
		_, err := mustFind(t, c.model).Read(strings.NewReader(c.text))
		if !errors.As(err, new(*malformedError)) || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%.80q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestNoOperationIsAnError(t *testing.T) {
	for _, text := range []string{"", "[]", "; nothing\n()", "process,type,f\n0,invoke,read\n", "{:process :nemesis :type :info :f :start}", "\x01\xff"} {
		if _, err := mustFind(t, "cas-register").Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), "no operation") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

// FuzzRead demands of any file an error or a verdict that plain porcupine shares.
func FuzzRead(f *testing.F) {
	for _, text := range staleReads {
		f.Add(uint8(slices.Index(AllModels.Names(), "cas-register")), strings.ReplaceAll(text, "READ", "3"))
	}
	for model, text := range map[string]string{
		"kv":             logOf(`0 put [1 "a"]`, `0 :invoke :append [1 "b"]`, `1 get [1 nil] = [1 "ab"]`),
		"multi-register": logOf("0 :invoke :txn [[:write :x 1] [:write :y 1]]", "1 txn [[:read :x 1] [:read :y 0]]"),
		"rw-register":    logOf("0 :ok :txn [[:w :x 1] [:w :x 1]]", "1 txn [[:r :x 1] [:r :y 0]]"),
		"list-append":    logOf("0 txn [[:append :x 1] [:append :y 1]]", "1 :ok :txn [[:r :x [1]] [:r :y nil]]"),
		"mutex":          logOf("0 acquire nil", "0 :invoke :release nil", "1 acquire nil", "2 acquire nil"),
		"append":         logOf("0 append 1", "0 append 2", "0 read nil = [2 1]"),
		"set":            logOf("0 add 1", "0 add 2", "0 read nil = #{2}"),
		"bank":           logOf("0 :invoke :transfer {:from 0 :to 1 :amount 5 :cheque 0}", "1 read nil = [1 0 95 105 100 100]", "1 read nil = []"),
	} {
		f.Add(uint8(slices.Index(AllModels.Names(), model)), text)
	}
	f.Fuzz(func(t *testing.T, model uint8, text string) {
		h, err := AllModels[int(model)%len(AllModels)].Read(strings.NewReader(text))
		if bad, ok := errors.AsType[*malformedError](err); ok && (bad.Line < 1 || bad.Line > 1+strings.Count(text, "\n")+strings.Count(text, "\r")) {
			t.Fatalf("the file has no such line: %v", err)
		}
		if err != nil {
			return
		}
		result, err := h.Check(linear.Options{Independent: true, Budget: 20_000})
		if errors.As(err, new(*malformedError)) {
			return
		}
		if err == nil {
			_, err = json.Marshal(result.Counterexample)
		}
		if err == nil && result.Page != nil {
			_, err = result.Page()
		}
		if result.Verdict == finding.Error || err != nil {
			t.Fatal(result.Summary, err)
		}
	})
}

func TestLetterCaseAndSpacesChangeNothing(t *testing.T) {
	for _, text := range []string{
		`{"Process":0,"Type":"Invoke","F":"Read"} {"Process":0,"Type":"OK","F":"READ","Value":"\ud83d\ude00\/"}`,
		`{:PROCESS 0 :TYPE :INVOKE :F :READ} {:PROCESS 0 :TYPE :OK :F :READ :VALUE "😀/"}`,
		"0 :invoke :read nil\n\x1b[32m0 \x1b[1;32m:ok\x1b[0m :read \"😀/\"",
		"0\u00a0:INVOKE :READ nil\n0 :OK :READ \"😀/\"",
	} {
		if got, want := operationsIn("CAS-Register", text)[0].label(), `process 0: read → "😀/"`; got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestAVastEventIsRefused(t *testing.T) {
	_, err := mustFind(t, "kv").Read(strings.NewReader("{:value [" + strings.Repeat("#_1 ", mostInAnEvent) + "]}"))
	if err == nil || !strings.Contains(err.Error(), "this event holds more than") {
		t.Error(err)
	}
}
