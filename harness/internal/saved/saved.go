// Package saved opens a run folder or a plan file, and checks, replays or shrinks it with this build.
package saved

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/faultline/faultline/harness/internal/folder"
	"github.com/faultline/faultline/harness/internal/lifecycle"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/harness/record"
	"github.com/faultline/faultline/internal/tomlfile"
)

// Run is a run folder or a plan file.
type Run struct {
	Path string
	Plan *plan.Plan
	// Record is nil for a plan file.
	Record *record.Record
}

// Open reads a run folder, a plan file or else the regression of that name, and refuses one whose plan cannot run.
func Open(h *lifecycle.Harness, path string) (*Run, error) {
	info, err := os.Stat(path)
	if err != nil {
		return openRegression(h, path, err)
	}
	if info.IsDir() {
		return openFolder(h, path)
	}
	return openPlanFile(h, path)
}

// openRegression returns an error that wraps notFound if no protocol declares the regression.
func openRegression(h *lifecycle.Harness, name string, notFound error) (*Run, error) {
	regressions, err := h.Protocols.Regressions()
	if err != nil {
		return nil, errors.Join(notFound, err)
	}
	for _, r := range regressions {
		if r.Name != name {
			continue
		}
		if err := h.Validate(r.Plan); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return &Run{Path: name, Plan: r.Plan}, nil
	}
	return nil, fmt.Errorf("%w; name a run folder, such as faultline-out/latest, or a plan file", notFound)
}

func openFolder(h *lifecycle.Harness, path string) (*Run, error) {
	dir := resolve(path)
	if folder.HoldsOnlyPlan(dir) {
		return openPlanFile(h, filepath.Join(dir, folder.PlanFile))
	}
	rec, err := folder.LoadRecord(dir)
	if err != nil {
		return nil, err
	}
	if err := h.Validate(rec.Plan); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Run{Path: dir, Plan: rec.Plan, Record: rec}, nil
}

func openPlanFile(h *lifecycle.Harness, path string) (*Run, error) {
	text, err := tomlfile.Load(path)
	if err != nil {
		return nil, err
	}
	p, err := plan.Unmarshal(text)
	if err == nil {
		err = h.Validate(p)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, tomlfile.Locate(text, err))
	}
	return &Run{Path: resolve(path), Plan: p}, nil
}

// resolve follows links, since "latest" moves on and a printed command must not move with it.
func resolve(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return path // A pipe has no name to resolve.
	}
	return resolved
}
