package subprocess

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"
)

// Jobs go to a child in batches, because waking two processes costs more than the shortest runs do.
const (
	// BatchTime is how long a child goes on with a batch before it replies.
	BatchTime = 50 * time.Millisecond
	// MaxBatch is how many jobs a batch may hold. A pipe has room for a byte of each.
	MaxBatch = 512
)

// The files that a child gets beside the standard three.
const (
	replyFile = iota + 3
	progressFile
)

// Go's own limit would let every worker take two gigabytes before it failed.
const maxStack = 128 << 20

// Handler is what a child does.
type Handler[Job, Result any] struct {
	Do func(context.Context, Job) (Result, error)
	// NeedsExit reports whether the last job has left the process unfit for another.
	NeedsExit func() bool
	// EndsBatch, if not nil, picks the results that the parent should get at once.
	EndsBatch func(*Result) bool
}

// Serve is the child's end of a Child. It returns when its input ends, even in
// mid-run, so that no worker outlives a parent that was killed.
func Serve[Setup, Job, Result any](open func(Setup) Handler[Job, Result]) error {
	runtime.MemProfileRate = 0 // Nobody reads the samples.
	paceCollector()
	debug.SetMaxStack(maxStack)
	// The parent waits for these to close, so a program that a node starts must not inherit them.
	syscall.CloseOnExec(replyFile)
	syscall.CloseOnExec(progressFile)
	// A blocking read would hold up the only thread until Go's monitor noticed.
	if err := syscall.SetNonblock(syscall.Stdin, true); err != nil {
		return err
	}
	decoder := gob.NewDecoder(os.NewFile(uintptr(syscall.Stdin), "jobs"))
	var setup Setup
	if err := decoder.Decode(&setup); err != nil {
		return err
	}
	batches := make(chan []Job)
	go open(setup).replyTo(batches)
	for {
		var jobs []Job
		err := decoder.Decode(&jobs)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		batches <- jobs
	}
}

func (h Handler[Job, Result]) replyTo(batches <-chan []Job) {
	replies := gob.NewEncoder(os.NewFile(replyFile, "replies"))
	progress := os.NewFile(progressFile, "progress")
	for jobs := range batches {
		if err := replies.Encode(h.doBatch(jobs, progress)); err != nil {
			panic(err) // The parent must not wait for ever.
		}
	}
}

func (h Handler[Job, Result]) doBatch(jobs []Job, progress io.Writer) reply[Result] {
	r := reply[Result]{Results: make([]Result, 0, len(jobs))}
	began := time.Now()
	for i, job := range jobs {
		_, _ = progress.Write([]byte{0}) // It fails only once the parent is gone.
		result, err := h.Do(context.Background(), job)
		r.Results = append(r.Results, result)
		r.NeedsExit = h.NeedsExit()
		if err != nil {
			r.Error = err.Error()
			break
		}
		urgent := h.EndsBatch != nil && h.EndsBatch(&r.Results[i])
		if urgent || r.NeedsExit || time.Since(began) > BatchTime {
			break
		}
	}
	return r
}
