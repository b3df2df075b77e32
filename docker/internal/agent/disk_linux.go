package agent

import (
	"errors"
	"os/exec"
	"syscall"

	"github.com/faultline/faultline/docker/internal/control"
	"github.com/faultline/faultline/docker/internal/disk"
	"github.com/faultline/faultline/harness/plan"
	"github.com/faultline/faultline/impl/server"
)

var errNotWatched = errors.New("a fault acts on the disk, and its Kind does not have plan.DiskFaults among its Needs")

// starter starts a process as cmd.Start does.
type starter func(cmd *exec.Cmd) error

// starter leaves the processes of a plan without disk faults alone.
func (a *agent) starter() starter {
	if a.disk == nil {
		return (*exec.Cmd).Start
	}
	return a.disk.Start
}

func (a *agent) watchDisk(dir string) {
	a.disk = disk.NewWatcher(dir, disk.Hooks{
		Struck: func(fault plan.FaultID) { a.report(control.Report{Struck: fault}) },
		Kill:   func() { _ = syscall.Kill(everyProcess, syscall.SIGKILL) }, // If it fails, the fault's deadline shows why.
	})
}

// forgetDisk follows the death of every watched process.
func (a *agent) forgetDisk() {
	if a.disk != nil {
		a.disk.Forget()
	}
	a.disk = nil
}

// handleDisk takes the requests that need WatchDisk to have come first.
func (a *agent) handleDisk(request *control.Request) (err error) {
	if a.disk == nil {
		return errNotWatched
	}
	var outcome string
	switch request.Verb {
	case control.SyncDisk:
		a.disk.SyncAll()
	case control.SetDisk:
		a.disk.SetRules(request.DiskRules)
	case control.CutPower:
		outcome, err = a.disk.PowerLoss(request.Fault, request.KeepPercent)
	case control.Corrupt:
		outcome, err = a.disk.Corrupt(request.Fault, request.Corruption)
	}
	if err == nil && outcome != "" {
		a.report(control.Report{Line: []byte("[faultline] " + outcome + "\n")})
	}
	return err
}

func (a *agent) wipe() error {
	if a.disk != nil {
		a.disk.Forget()
	}
	return emptyDir(server.DataDir)
}
