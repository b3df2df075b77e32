package isolation

import (
	"fmt"
	"strings"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/plural"
)

// Name is the checker's name in findings.
const Name = "isolation"

// Judge is Check for people. The finding's Operations are the places in the history
// of the first anomaly's transactions. A history in which nothing was read is not judged.
func Judge(h *History, level Level) (finding.Finding, error) {
	result, err := Check(h, level)
	f := finding.Finding{Checker: Name}
	switch {
	case err != nil:
		return f, err
	case len(result.Anomalies) > 0:
		return h.violation(level, result.Anomalies), nil
	case result.Undecided:
		f.Verdict = finding.Inconclusive
		f.Cause = "budget"
		f.Summary = "No anomaly was found, but no read shows the order of some writes, and the search for a valid order ran out of budget."
	case result.Reads == 0:
		f.Verdict = finding.NotJudged
		f.Summary = "No transaction that read anything succeeded."
	default:
		f.Verdict = finding.Pass
		f.Summary = fmt.Sprintf("The history is %s: %s with %s.", level.adjective(), plural.Of(len(h.Txns), "transaction"), plural.Of(result.Reads, "checked read"))
	}
	return f, nil
}

func (l Level) adjective() string {
	switch l {
	case StrictSerializable:
		return "strictly serializable"
	case SnapshotIsolation:
		return "snapshot isolated"
	}
	return strings.ReplaceAll(string(l), "-", " ")
}

func (h *History) violation(level Level, anomalies []Anomaly) finding.Finding {
	first := anomalies[0]
	f := finding.Finding{Checker: Name, Verdict: finding.Violation, Cause: first.Name, Operations: first.Txns}
	// Which order closes a cycle is chance, so one bug should not get a cause for each.
	for _, suffix := range suffixes {
		f.Cause = strings.TrimSuffix(f.Cause, suffix)
	}
	f.Summary = fmt.Sprintf("The history is not %s: it shows the anomaly %s. %s", level.adjective(), first.Name, first.Summary)
	var detail strings.Builder
	for _, anomaly := range anomalies {
		described := h.describeAnomaly(anomaly)
		f.Anomalies = append(f.Anomalies, described)
		writeAnomaly(&detail, described)
	}
	f.Detail = detail.String()
	return f
}

func (h *History) describeAnomaly(anomaly Anomaly) finding.Anomaly {
	described := finding.Anomaly{Name: anomaly.Name, Summary: anomaly.Summary}
	for _, txn := range anomaly.Txns {
		text := h.describe(&h.Txns[txn])
		if h.TxnSource != nil {
			text += ", " + h.TxnSource(txn)
		}
		described.Transactions = append(described.Transactions, finding.Transaction{Name: h.TxnName(txn), Text: text})
	}
	for _, cycle := range anomaly.Cycles {
		var edges []finding.Dependency
		for _, d := range cycle {
			edges = append(edges, finding.Dependency{From: h.TxnName(d.From), To: h.TxnName(d.To), Kind: d.Kind, Reason: d.Reason})
		}
		described.Cycles = append(described.Cycles, edges)
	}
	return described
}

func (h *History) describe(t *Txn) string {
	const mostSteps = 20
	var steps []string
	for _, step := range t.Steps[:min(len(t.Steps), mostSteps)] {
		key := h.KeyName(step.Key)
		switch {
		case step.Write && h.Registers:
			steps = append(steps, fmt.Sprintf("write %s %s", key, h.ValueName(step.Value)))
		case step.Write:
			steps = append(steps, fmt.Sprintf("append %s %s", key, h.ValueName(step.Value)))
		case t.Outcome == record.OK:
			steps = append(steps, fmt.Sprintf("read %s → %s", key, h.seen(step.Seen)))
		default:
			steps = append(steps, "read "+key)
		}
	}
	if len(t.Steps) > mostSteps {
		steps = append(steps, "…")
	}
	return fmt.Sprintf("%s (%v)", strings.Join(steps, ", "), t.Outcome)
}

func writeAnomaly(text *strings.Builder, anomaly finding.Anomaly) {
	fmt.Fprintf(text, "%s: %s\n", anomaly.Name, anomaly.Summary)
	for _, txn := range anomaly.Transactions {
		fmt.Fprintf(text, "  %s: %s\n", txn.Name, txn.Text)
	}
	for _, cycle := range anomaly.Cycles {
		for _, d := range cycle {
			fmt.Fprintf(text, "  %s → %s (%s): %s\n", d.From, d.To, d.Kind, d.Reason)
		}
	}
}
