package search

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/internal/states"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/internal/textfile"
)

const (
	// format changes with the file's layout, and with the meaning of a state's ID.
	format = 1
	// mostSaved bounds the plans of one scenario in a file.
	mostSaved = 64
	// mostBytes bounds a file's text, far above what a real one has.
	mostBytes = 64 << 20
)

// Saved is what a search hands on to the next, by scenario. It holds no result of a run,
// since the next build may give another: each plan runs once more before anything branches from it.
type Saved map[string]savedCorpus

type savedCorpus struct {
	// Fingerprint is that of the source from which the plans descend.
	Fingerprint string `json:"fingerprint"`
	// Plans are the texts of their files, the best first.
	Plans  []string             `json:"plans"`
	Visits map[states.ID]uint32 `json:"visits"`
}

type savedFile struct {
	Format    int   `json:"format"`
	Scenarios Saved `json:"scenarios"`
}

// Encode returns the content of a file.
func (s Saved) Encode() ([]byte, error) {
	var content bytes.Buffer
	w := gzip.NewWriter(&content)
	err := errors.Join(json.NewEncoder(w).Encode(savedFile{format, s}), w.Close())
	return content.Bytes(), err
}

// Decode undoes Encode. Its errors continue a sentence that begins with the file's name.
func Decode(content io.Reader) (Saved, error) {
	r, err := gzip.NewReader(content)
	if err != nil {
		return nil, fmt.Errorf("is damaged (%w)", err)
	}
	text, err := textfile.Read(r, mostBytes)
	var file savedFile
	if err == nil {
		err = json.Unmarshal(text, &file)
	}
	switch {
	// Another format may not parse, so its number comes first.
	case file.Format != format && file.Format > 0:
		return nil, fmt.Errorf("has format %d, and this build reads only %d", file.Format, format)
	case err != nil:
		return nil, fmt.Errorf("is damaged (%w)", err)
	case file.Format != format:
		return nil, errors.New("is damaged (it names no format)")
	}
	for _, c := range file.Scenarios {
		for state := range c.Visits {
			if state >= states.Limit {
				return nil, errors.New("is damaged (it names a state that cannot exist)")
			}
		}
	}
	return file.Scenarios, nil
}

// Merge returns the best plans of all parts, taken from each in turn. A state gets the greatest
// of its counts and not their sum, since shards start from the same counts.
func Merge(parts ...Saved) Saved {
	merged := Saved{}
	for _, part := range parts {
		for name, c := range part {
			if merged[name].Visits == nil {
				merged[name] = savedCorpus{Fingerprint: c.Fingerprint, Plans: bestPlans(parts, name, c.Fingerprint), Visits: map[states.ID]uint32{}}
			}
			visits := merged[name].Visits
			for state, count := range c.Visits {
				visits[state] = max(visits[state], count)
			}
		}
	}
	return merged
}

func bestPlans(parts []Saved, name, fingerprint string) (best []string) {
	for rank := range mostSaved {
		for _, part := range parts {
			plans := part[name].Plans
			if part[name].Fingerprint == fingerprint && rank < len(plans) && len(best) < mostSaved && !slices.Contains(best, plans[rank]) {
				best = append(best, plans[rank])
			}
		}
	}
	return best
}

// Restore starts the search from what an earlier one saved. It returns how many plans it left out, as they
// come from a scenario that has since changed, or this build cannot run them inside its fault model.
func (g *Guide) Restore(saved Saved) (leftOut int) {
	g.inherited = saved
	for i, c := range g.corpora {
		if c == nil {
			continue
		}
		old := saved[g.sources[i].Label]
		c.fingerprint = g.sources[i].Fingerprint(g.harness)
		// Old counts fade, since the code has changed since.
		for state, visits := range old.Visits {
			c.reach(state)
			c.count(state, 1+visits/2)
		}
		for _, text := range old.Plans[:min(len(old.Plans), mostSaved)] {
			p, err := plan.Unmarshal([]byte(text))
			if err == nil && old.Fingerprint == c.fingerprint && isTolerated(g.harness, p) {
				c.untried = append(c.untried, p)
			} else {
				leftOut++
			}
		}
	}
	return leftOut
}

func isTolerated(h *lifecycle.Harness, p *plan.Plan) bool {
	proto, err := h.Protocols.Find(p.Protocol)
	if err != nil || h.Validate(p) != nil {
		return false
	}
	owed, err := proto.Nemesis().Guarantee(p)
	return err == nil && owed.Broken == ""
}

// Save returns what the search has learnt, and what it was given of scenarios that it does not run.
func (g *Guide) Save() (Saved, error) {
	saved := Saved{}
	maps.Copy(saved, g.inherited)
	for i, c := range g.corpora {
		if c == nil {
			continue
		}
		one, err := c.save()
		if err != nil {
			return nil, err
		}
		saved[g.sources[i].Label] = one
	}
	return saved, nil
}

func (c *corpus) save() (savedCorpus, error) {
	saved := savedCorpus{Fingerprint: c.fingerprint, Visits: map[states.ID]uint32{}}
	for state, visits := range c.visits {
		if visits > 0 {
			saved.Visits[states.ID(state)] = visits
		}
	}
	plans := slices.Clone(c.untried)
	for _, e := range c.entries {
		plans = append(plans, e.Plan)
	}
	for _, p := range plans[:min(len(plans), mostSaved)] {
		text, err := plan.Marshal(p)
		if err != nil {
			return saved, err
		}
		saved.Plans = append(saved.Plans, string(text))
	}
	return saved, nil
}
