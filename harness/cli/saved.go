package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/tomlfile"
)

// saved is a run folder or a plan file.
type saved struct {
	path string
	plan *plan.Plan
	// record is nil for a plan file.
	record *record.Record
}

func (a *app) openSaved(path string) (*saved, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("%w; name a run folder, such as faultline-out/latest, or a plan file", err)
	}
	s := new(saved)
	// The link "latest" moves on, and the commands that we print must not move with it.
	if s.path, err = filepath.EvalSymlinks(path); err != nil {
		s.path = path // A pipe has no name to resolve.
	}
	var text []byte
	if info.IsDir() {
		if s.record, err = folder.LoadRecord(s.path); err != nil {
			return nil, err
		}
		s.plan = s.record.Plan
	} else if text, err = tomlfile.Load(path); err != nil {
		return nil, err
	} else {
		s.plan, err = plan.Unmarshal(text)
	}
	if err == nil {
		err = a.harness.Validate(s.plan)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, tomlfile.Locate(text, err))
	}
	return s, nil
}

func readPlan(path string) (*plan.Plan, error) {
	text, err := tomlfile.Load(path)
	if err != nil {
		return nil, err
	}
	return plan.Unmarshal(text)
}
