package driver

import "github.com/faultline/faultline/impl/node"

// Worker stands for a thread of the application. It does its jobs in order, up to one tick
// after they were added. A crash loses those that it has not done.
type Worker[Job any] struct {
	host   *Host
	timer  node.Timer
	do     func(Job)
	onDisk bool
	queue  []Job
}

type worker interface {
	Flush()
	resume()
}

// NewWorker returns a worker that calls do for each job. Jobs may be added once Start has returned.
func NewWorker[Job any](h *Host, do func(Job)) *Worker[Job] {
	w := &Worker[Job]{host: h, timer: tickTimer + 1 + node.Timer(len(h.workers)), do: do}
	h.workers = append(h.workers, w)
	return w
}

// NewDiskWorker returns a worker that also waits while the storage is stalled.
func NewDiskWorker[Job any](h *Host, do func(Job)) *Worker[Job] {
	w := NewWorker(h, do)
	w.onDisk = true
	return w
}

// Add queues a job.
func (w *Worker[Job]) Add(job Job) {
	if len(w.queue) == 0 {
		w.host.Out.SetTimer(w.timer, w.host.partOfATick())
	}
	w.queue = append(w.queue, job)
}

// Flush does the queued jobs now, unless they must wait for the storage.
func (w *Worker[Job]) Flush() {
	if w.onDisk && w.host.Stalled {
		return
	}
	queue := w.queue
	w.queue = nil
	for _, job := range queue {
		w.do(job)
	}
}

func (w *Worker[Job]) resume() {
	if w.onDisk {
		w.Flush()
	}
}
