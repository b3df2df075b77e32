package sweep

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"runtime/debug"
	"syscall"
	"time"
)

// The files that a child gets beside the standard three.
const (
	answerFile = iota + 3
	bookmarkFile
)

const (
	// Nearly all that a run allocates dies with it, so collecting seldom is cheap.
	gcPercent = 400
	// Go's own limit would let every worker take two gigabytes before it failed.
	maxStack = 128 << 20
)

// Reusable does jobs, and knows when one has left its process unfit for another.
type Reusable[In, Out any] interface {
	Do(context.Context, In) (Out, error)
	Spent() bool
}

// Serve is the far side of a Child. It returns when its input ends, even in
// mid-run, so that no worker outlives a parent that was killed.
func Serve[Setup, In, Out any](open func(Setup) (Reusable[In, Out], error)) error {
	return serve(open, func(*Out) bool { return false })
}

func serve[Setup, In, Out any](open func(Setup) (Reusable[In, Out], error), endsTurn func(*Out) bool) error {
	debug.SetGCPercent(gcPercent)
	debug.SetMaxStack(maxStack)
	// A blocking read would hold up the only thread until Go's monitor noticed.
	if err := syscall.SetNonblock(syscall.Stdin, true); err != nil {
		return err
	}
	decoder := gob.NewDecoder(os.NewFile(uintptr(syscall.Stdin), "jobs"))
	var setup Setup
	err := decoder.Decode(&setup)
	if err != nil {
		return err
	}
	s := server[In, Out]{endsTurn: endsTurn, bookmark: os.NewFile(bookmarkFile, "bookmark")}
	if s.worker, err = open(setup); err != nil {
		return err
	}
	turns := make(chan []In)
	go func() {
		encoder := gob.NewEncoder(os.NewFile(answerFile, "answers"))
		for jobs := range turns {
			if err := encoder.Encode(s.answer(jobs)); err != nil {
				panic(err) // The parent must not wait for ever.
			}
		}
	}()
	for {
		var jobs []In
		if err := decoder.Decode(&jobs); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		turns <- jobs
	}
}

type server[In, Out any] struct {
	worker   Reusable[In, Out]
	endsTurn func(*Out) bool
	bookmark *os.File
}

func (s *server[In, Out]) answer(jobs []In) reply[Out] {
	r := reply[Out]{Answers: make([]answer[Out], 0, len(jobs))}
	began := time.Now()
	for i, job := range jobs {
		_, _ = s.bookmark.Seek(int64(i), io.SeekStart) // A file that is open can seek.
		result, err := s.worker.Do(context.Background(), job)
		r.Answers, r.Spent = append(r.Answers, answer[Out]{Result: result}), s.worker.Spent()
		if err != nil {
			r.Answers[i].Refusal = err.Error()
		}
		if err != nil || r.Spent || s.endsTurn(&r.Answers[i].Result) || time.Since(began) > turnTime {
			break
		}
	}
	return r
}
