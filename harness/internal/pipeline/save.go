package pipeline

import (
	"bytes"
	"fmt"
	"path/filepath"

	"github.com/faultline/faultline/harness/finding"
	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/atomicfile"
	"github.com/faultline/faultline/internal/tomlfile"
	"github.com/faultline/faultline/reports"
)

// SaveRecord puts the record in a new run folder, whose name holds the tag: its runtime, or "shrunk".
func SaveRecord(out, tag string, rec *record.Record) (dir string, err error) {
	dir, err = folder.Create(out, fmt.Sprintf("%s-%s-%d", rec.Plan.Scenario, tag, rec.Plan.Seed))
	if err != nil {
		return "", err
	}
	return dir, folder.SaveRecord(dir, rec)
}

// savePlan is SaveRecord for a branch that left none.
func savePlan(out string, p *plan.Plan) (dir string, err error) {
	text, err := plan.Marshal(p)
	if err != nil {
		return "", err
	}
	dir, err = folder.Create(out, fmt.Sprintf("%s-branch-%d", p.Scenario, p.Seed))
	if err != nil {
		return "", err
	}
	return dir, atomicfile.Write(filepath.Join(dir, folder.PlanFile), text)
}

// SaveReport adds the report and the result to the run's folder.
func SaveReport(h *lifecycle.Harness, rec *record.Record, run *finding.Run) error {
	system, err := h.Protocols.Find(rec.Plan.Protocol)
	if err != nil {
		return err
	}
	if system.Capabilities().Has(plan.Replay) {
		run.Replay = h.Command("replay", run.Dir)
	}
	in := reports.Input{
		Record: rec, Run: *run, Structure: system.Structure, Files: nodeFiles(run.Dir, rec.Plan),
		Describe: func(e record.Event) string { return system.DescribeMessage(rec.Plan, e) },
	}
	if run.Shrunk != "" {
		in.Shrunk, err = ReadPlan(filepath.Join(run.Dir, folder.ShrunkFile))
		if err != nil {
			return err
		}
	}
	return saveRunPage(run, in)
}

func saveRunPage(run *finding.Run, in reports.Input) error {
	var page bytes.Buffer
	if err := reports.WriteRun(&page, in); err != nil {
		return err
	}
	return savePage(run, page.Bytes())
}

// SaveHistoryReport is SaveReport for a history that was read from a file.
func SaveHistoryReport(run *finding.Run) error {
	var page bytes.Buffer
	if err := reports.WriteHistory(&page, *run); err != nil {
		return err
	}
	return savePage(run, page.Bytes())
}

// savePage writes the result last, since the index links the report of each folder that has one.
func savePage(run *finding.Run, page []byte) error {
	if err := atomicfile.Write(filepath.Join(run.Dir, folder.ReportFile), page); err != nil {
		return err
	}
	return folder.SaveResult(run)
}

// ReadPlan reads a plan file, and does not ask whether it can run.
func ReadPlan(path string) (*plan.Plan, error) {
	text, err := tomlfile.Load(path)
	if err != nil {
		return nil, err
	}
	return plan.Unmarshal(text)
}
