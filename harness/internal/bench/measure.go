package bench

import (
	"fmt"
	"math"
	"time"

	"github.com/faultline/faultline/checker"
	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/record"
)

// Result is what a run measured. Latencies are means, from a block's proposal.
type Result struct {
	Nodes   int `json:"nodes"`
	Fanout  int `json:"fanout"`
	Height  int `json:"height"`
	Stretch int `json:"stretch"`
	// A block is certified when its leader has a QC for it, committed when the first
	// honest replica decides it, and confirmed when f+1 have, as a client needs.
	CertifiedTPS     float64 `json:"certified_tps"`
	CommittedTPS     float64 `json:"committed_tps"`
	CertifyLatencyMS float64 `json:"certify_latency_ms"`
	CommitLatencyMS  float64 `json:"commit_latency_ms"`
	ConfirmLatencyMS float64 `json:"confirm_latency_ms"`
	// PredictedTPS is the model's figure for a run without faults.
	PredictedTPS float64 `json:"predicted_tps"`
	ViewChanges  uint64  `json:"view_changes"`

	Verdict  finding.Verdict   `json:"verdict"`
	Findings []finding.Finding `json:"findings"`

	// certified holds the time of each height's QC, counted from the onset of the faults.
	certified blockTimes
}

// activity keeps a run that measured nothing, or whose faults hit nothing, from passing.
func (e *experiment) activity(blocks *timeline) checker.Checker {
	return checker.Checker{Name: checker.Activity.Name, Check: func(rec *record.Record) finding.Finding {
		inconclusive := finding.Finding{Verdict: finding.Inconclusive}
		for _, fault := range rec.Faults {
			if len(fault.Evidence) == 0 {
				inconclusive.Summary = fmt.Sprintf("The fault %s had no effect.", fault.Kind)
				return inconclusive
			}
		}
		committed, _ := e.window(blocks.committed)
		confirmed, _ := e.window(blocks.confirmed)
		if len(committed) == 0 || len(confirmed) == 0 {
			inconclusive.Summary = fmt.Sprintf("Too few blocks committed in %v to measure; raise the duration or the view timeout.", checker.Round(rec.Ended))
			return inconclusive
		}
		return checker.Passed("%d blocks committed.", len(blocks.confirmed))
	}}
}

// window returns the times that count, and the time that they took.
func (e *experiment) window(s blockTimes) (blockTimes, time.Duration) {
	switch {
	case e.Duration > 0:
		return s.during(e.onset, e.onset+e.Duration), e.Duration
	case len(s) < e.last:
		return nil, e.plan.Duration.Std()
	}
	return s[e.first:e.last], max(1, s[e.last-1].at-s[e.first-1].at)
}

func (e *experiment) measure(blocks *timeline) Result {
	tenths := func(v float64) float64 { return math.Round(10*v) / 10 }
	figures := func(s blockTimes) (tps, latencyMS float64) {
		counted, took := e.window(s)
		return tenths(e.rate(len(counted), took)), tenths(1000 * counted.meanLatency().Seconds())
	}
	r := Result{
		Nodes: e.Nodes, Fanout: e.estimate.Fanout, Height: e.estimate.Levels, Stretch: e.estimate.Stretch,
		PredictedTPS: tenths(e.rate(1, e.estimate.Period)), ViewChanges: max(1, blocks.view) - 1,
	}
	r.CertifiedTPS, r.CertifyLatencyMS = figures(blocks.certified)
	r.CommittedTPS, r.CommitLatencyMS = figures(blocks.committed)
	_, r.ConfirmLatencyMS = figures(blocks.confirmed)
	for _, p := range blocks.certified {
		r.certified = append(r.certified, blockTime{at: p.at - e.onset})
	}
	return r
}
