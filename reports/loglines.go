package reports

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
)

// The members share the room for log lines among the steps.
const (
	maxStepLines   = 45
	linesPerMember = 5
	linesOfClients = 4
	// ordinaryLines of each member may have none of the words below.
	ordinaryLines = 3
)

var (
	// numbers are what differs between two lines of one kind.
	numbers   = regexp.MustCompile(`\w*\d\w*`)
	ipAddress = regexp.MustCompile(`\b\d+\.\d+\.\d+\.\d+\b`)
	// These rank a line by words that most servers use. They only choose what to show.
	damageWords  = regexp.MustCompile(`panic|fatal|corrupt|truncat|checksum|mismatch|conflict|discard|orphan|delet|remov|rebuil|resync|flush|recover|restor|snapshot`)
	ownWords     = regexp.MustCompile(`^\[faultline\]`)
	roleWords    = regexp.MustCompile(`leader|master|primary|elect|failover|quorum`)
	warningWords = regexp.MustCompile(`\b(warn|warning|wrn|error|err|crit|critical|ftl)\b| [wec] \| |^[we]\[`)
)

// logLine is a line that stands for all of its kind that one actor printed.
type logLine struct {
	place, times, rank int
	// distance is the time to the nearest moment that bears on the violation.
	distance time.Duration
}

// relevantLogLines picks, for each member and for the clients together, the log lines most likely to explain
// the violation. It returns how many lines of its kind each stands for, by its place in the trace.
func (r *runData) relevantLogLines() map[int]int {
	members := r.nodesByRelevance()
	members = members[:min(len(members), maxStepLines/linesPerMember)]
	kinds := r.linesByKind()
	picked := map[int]int{}
	pick := func(id plan.ID, most int) {
		var lines []*logLine
		for _, line := range kinds[id] {
			line.rank = rankLine(r.Trace[line.place].Data)
			lines = append(lines, line)
		}
		slices.SortFunc(lines, func(a, b *logLine) int {
			return cmp.Or(b.rank-a.rank, cmp.Compare(a.distance, b.distance), a.place-b.place)
		})
		ordinary := 0
		for _, line := range lines[:min(len(lines), most)] {
			if line.rank == 0 {
				ordinary++
			}
			if ordinary <= ordinaryLines {
				picked[line.place] = line.times
			}
		}
	}
	for _, id := range members {
		pick(id, maxStepLines/len(members))
	}
	pick(plan.FirstClient, linesOfClients)
	return picked
}

func rankLine(text []byte) (rank int) {
	line := strings.ToLower(string(text[:min(len(text), maxLine)]))
	for _, words := range []*regexp.Regexp{ownWords, damageWords, roleWords, warningWords} {
		if words.MatchString(line) {
			rank++
		}
	}
	return rank
}

// linesByKind keeps, of each kind of line that an actor printed between the start of the run and
// the last step, the one nearest to a moment that matters. All clients count as the first.
func (r *runData) linesByKind() map[plan.ID]map[string]*logLine {
	// A line reaches the harness a little after what it tells of.
	const grace = 100 * time.Millisecond
	moments := r.keyMoments()
	kinds := map[plan.ID]map[string]*logLine{}
	for i := range r.Trace {
		e := &r.Trace[i]
		if e.Kind != record.Log || len(e.Data) == 0 || e.At == 0 || e.At > r.lastStep()+grace {
			continue
		}
		actor := min(e.Actor, plan.FirstClient)
		if kinds[actor] == nil {
			kinds[actor] = map[string]*logLine{}
		}
		distance := r.Ended
		for _, moment := range moments {
			distance = min(distance, (e.At - moment).Abs())
		}
		kind := string(numbers.ReplaceAll(e.Data[:min(len(e.Data), maxLine)], nil))
		line := kinds[actor][kind]
		if line == nil {
			line = &logLine{place: i, distance: distance}
			kinds[actor][kind] = line
		}
		line.times++
		if distance < line.distance {
			line.place = i
			line.distance = distance
		}
	}
	return kinds
}

// keyMoments are those of the violation, of the events that show it, and of the last of the lost writes.
func (r *runData) keyMoments() []time.Duration {
	moments := []time.Duration{r.at}
	for _, w := range r.involved() {
		moments = append(moments, r.Trace[w.place].At)
	}
	if len(r.keys) == 0 {
		// A stall shows only at its deadline, and began long before.
		moments = []time.Duration{min(r.at, r.Healed), r.LastAnswer(r.at)}
	}
	if r.lost != nil {
		moments = append(moments, r.lost.LostUntil)
	}
	return moments
}

// nameAddresses puts each member's name behind its IP address, wherever a step's text has that.
func (r *runData) nameAddresses(steps []step) {
	names := map[string]string{}
	for i := range r.Trace {
		e := &r.Trace[i]
		address, found := bytes.CutPrefix(e.Data, []byte(record.AddressPoint))
		if found && e.Kind == record.Point {
			names[string(address)] = "‹" + r.name(e.Actor) + "›"
		}
	}
	for i := range steps {
		steps[i].Text = ipAddress.ReplaceAllStringFunc(steps[i].Text, func(address string) string { return address + names[address] })
	}
}
