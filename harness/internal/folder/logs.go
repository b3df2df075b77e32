package folder

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/harness/runtime"
	"github.com/faultline/faultline/internal/atomicfile"
)

const logsDir = "logs"

// LogFile is the path of a node's log within a run folder. A valid plan's names are safe in one.
func LogFile(node string) string { return path.Join(logsDir, node+".log") }

// saveLogs writes what each container printed as a plain file, with its starts and deaths. The trace holds the same.
func saveLogs(dir string, rec *record.Record) error {
	if rec.Runtime != runtime.Docker {
		return nil
	}
	logs := make([][]byte, len(rec.Plan.Nodes))
	for i := range rec.Trace {
		e := &rec.Trace[i]
		if e.Actor.IsClient() {
			continue
		}
		line, shown := logLine(rec, e)
		if shown {
			logs[e.Actor] = fmt.Appendf(logs[e.Actor], "%8.3f %s\n", e.At.Seconds(), line)
		}
	}
	if err := os.MkdirAll(filepath.Join(dir, logsDir), 0o777); err != nil {
		return err
	}
	for id, log := range logs {
		if err := atomicfile.Write(filepath.Join(dir, LogFile(rec.Plan.Name(plan.ID(id)))), log); err != nil {
			return err
		}
	}
	return nil
}

func logLine(rec *record.Record, e *record.Event) (line string, shown bool) {
	switch {
	case e.Kind == record.Log:
		return string(e.Data), true
	case e.Kind == record.Boot:
		return "[faultline] the process starts", true
	case e.Kind == record.Panic, e.Kind == record.Point && bytes.HasPrefix(e.Data, []byte(record.AddressPoint)):
		return "[faultline] " + string(e.Data), true
	case e.Kind == record.Down && e.Fault != 0:
		return fmt.Sprintf("[faultline] fault %d, %s, ends the process", e.Fault, rec.Plan.Faults[e.Fault-1].Kind), true
	}
	return "", false
}
