package sweep

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"github.com/faultline/faultline/harness/finding"
)

// Process is a Worker in a process of its own.
type Process = Child[Job, finding.Run]

// Child answers jobs in a process of its own, which a node that loops for ever
// or exhausts its stack can take down without harm to the parent.
type Child[In, Out any] struct {
	// Args make this program call Serve, and Setup is the first thing that it reads.
	Args  []string
	Setup json.RawMessage
	// Yielding makes it run only on the CPU time that others leave.
	Yielding bool

	command *exec.Cmd
	jobs    *json.Encoder
	answers *json.Decoder
	// answerPipe is not the standard output, to which the code under test may print.
	answerPipe *os.File
	stderr     output
}

type answer[Out any] struct {
	Result Out    `json:"result"`
	Error  string `json:"error,omitempty"`
	// Spent says that the process cannot take another job.
	Spent bool `json:"spent,omitempty"`
}

// Do implements Worker.
func (p *Child[In, Out]) Do(ctx context.Context, job In) (Out, error) {
	var a answer[Out]
	if p.command == nil {
		if err := p.start(); err != nil {
			return a.Result, fmt.Errorf("cannot start a worker: %w", err)
		}
	}
	process := p.command.Process
	defer context.AfterFunc(ctx, func() { _ = process.Kill() })()
	err := p.jobs.Encode(job)
	if err == nil {
		err = p.answers.Decode(&a)
	}
	switch {
	case err != nil:
		return a.Result, p.obituary()
	case a.Spent:
		_ = p.Close() // It never fails.
	}
	_, _ = os.Stderr.WriteString(p.stderr.take()) // The verdict does not depend on the terminal.
	if a.Error != "" {
		return a.Result, errors.New(a.Error)
	}
	return a.Result, nil
}

func (p *Child[In, Out]) start() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	command := exec.Command(self, p.Args...)
	// One thread keeps the collector off the other workers' cores, and its own
	// process group leaves Ctrl-C to the parent.
	command.Env = append(os.Environ(), "GOMAXPROCS=1")
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.stderr.take()
	command.Stdout, command.Stderr = os.Stderr, &p.stderr
	in, inErr := command.StdinPipe()
	out, farEnd, outErr := os.Pipe()
	command.ExtraFiles = []*os.File{farEnd}
	if err := errors.Join(inErr, outErr, command.Start(), farEnd.Close()); err != nil {
		return errors.Join(err, out.Close())
	}
	p.answerPipe = out
	if p.Yielding {
		const lowestPriority = 19
		_ = syscall.Setpriority(syscall.PRIO_PGRP, command.Process.Pid, lowestPriority) // A run that is starved says so.
	}
	p.command, p.jobs, p.answers = command, json.NewEncoder(in), json.NewDecoder(bufio.NewReader(out))
	return p.jobs.Encode(p.Setup)
}

// output holds what a child wrote to its standard error during a job. That is passed
// on only after the answer, since a dying Go program fills it with tracebacks.
type output struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (o *output) Write(text []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.Write(text)
}

func (o *output) take() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	defer o.text.Reset()
	return o.text.String()
}

// Death is the error of a job that took its process down.
type Death struct {
	State  *os.ProcessState
	Stderr string
}

func (d *Death) Error() string {
	const mostLines = 20
	lines := strings.SplitN(strings.TrimSpace(d.Stderr), "\n", mostLines+1)
	what := "the worker died"
	if d.State.Exited() && !strings.Contains(d.Stderr, "\ngoroutine ") {
		what = "the worker exited, as it does if a node calls os.Exit or log.Fatal where it should panic"
	}
	return fmt.Sprintf("%s (%v): %s", what, d.State, strings.Join(lines[:min(len(lines), mostLines)], "\n"))
}

func (p *Child[In, Out]) obituary() error {
	command := p.command
	_ = p.Close() // It never fails.
	return &Death{command.ProcessState, p.stderr.take()}
}

// Close implements Worker.
func (p *Child[In, Out]) Close() error {
	if p.command != nil {
		_ = p.command.Process.Kill() // It may have ended by itself.
		_ = p.command.Wait()
		_ = p.answerPipe.Close()
		p.command = nil
	}
	return nil
}

// Reusable does jobs, and knows when one has left its process unfit for another.
type Reusable[In, Out any] interface {
	Do(context.Context, In) (Out, error)
	Spent() bool
}

// Serve is the far side of a Child. It returns when its input ends, even in
// mid-run, so that no worker outlives a parent that was killed.
func Serve[In, Out any](open func(setup json.RawMessage) (Reusable[In, Out], error)) error {
	const firstExtraFile = 3
	decoder, encoder := json.NewDecoder(os.Stdin), json.NewEncoder(os.NewFile(firstExtraFile, "answers"))
	var setup json.RawMessage
	if err := decoder.Decode(&setup); err != nil {
		return err
	}
	worker, err := open(setup)
	if err != nil {
		return err
	}
	for {
		var job In
		if err := decoder.Decode(&job); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		go func() {
			result, err := worker.Do(context.Background(), job)
			a := answer[Out]{Result: result, Spent: worker.Spent()}
			if err != nil {
				a.Error = err.Error()
			}
			_ = encoder.Encode(a) // If the parent is gone, the input ends too.
		}()
	}
}
