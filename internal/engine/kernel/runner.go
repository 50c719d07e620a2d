// Package kernel runs passes over blocks of rows, and holds the arithmetic that they spend their time in.
package kernel

import (
	"context"
	"runtime"
	"sync/atomic"
)

// Costs in nanoseconds.
const (
	workerCost = 12e3 // the least share of a pass that is worth a worker
	taskCost   = 4e3  // the least that is worth a trip to the shared counter
)

// Runner runs the passes of one job.
type Runner struct {
	done    <-chan struct{}
	workers int
	busy    atomic.Bool // a shared pass is in progress, so passes nested in it run inline
	crew    crew
}

// cancelled is the panic value that unwinds a job to Run.
type cancelled struct{}

// Run calls job with a runner of so many workers, or GOMAXPROCS if workers <= 0. When ctx is done, the pass in progress
// stops at the next block and Run returns ctx.Err(). A worker's panic is raised again on the calling goroutine.
func Run(ctx context.Context, workers int, job func(*Runner) error) (err error) {
	if workers <= 0 {
		workers = runtime.GOMAXPROCS(0)
	}
	r := &Runner{done: ctx.Done(), workers: workers}
	defer func() {
		r.crew.dismissed.Store(true)
		switch value := recover(); value.(type) {
		case nil:
		case cancelled:
			err = ctx.Err()
		default:
			panic(value)
		}
	}()
	return job(r)
}

// Check unwinds to Run if the context is done.
func (r *Runner) Check() {
	select {
	case <-r.done:
		panic(cancelled{})
	default:
	}
}

// Expect wakes the workers ahead of passes of about this cost in nanoseconds, as waking takes as long as a short pass.
func (r *Runner) Expect(cost float64) {
	r.crew.muster(int(min(float64(r.workers), cost/workerCost)) - 1)
}

// Each calls body for every block, in no set order. Cost is the estimated nanoseconds per block: a small pass runs
// inline, as does one nested in a pass that holds the workers.
func (r *Runner) Each(blocks int, cost float64, body func(block int, s *Scratch)) {
	workers := r.reserve(blocks, float64(blocks)*cost)
	if workers == 1 {
		s := scratches.take()
		r.each(0, blocks, s, body)
		scratches.Put(s)
		return
	}
	size := max(int(taskCost/cost)+1, blocks/(64*workers))
	r.share(workers, workers, divideUp(blocks, size), func(task int, s *Scratch) {
		r.each(task*size, min(blocks, (task+1)*size), s, body)
	})
}

func (r *Runner) each(from, to int, s *Scratch, body func(block int, s *Scratch)) {
	for block := from; block < to; block++ {
		r.Check()
		s.used, s.next = 0, nil
		body(block, s)
	}
}

// reserve returns the number of workers for a pass. If that is more than one, the caller must call share.
func (r *Runner) reserve(tasks int, cost float64) int {
	if workers := min(float64(min(r.workers, tasks)), cost/workerCost); workers >= 2 && r.busy.CompareAndSwap(false, true) {
		return int(workers)
	}
	return 1
}

// share does the tasks. In one stretch they are claimed in order.
func (r *Runner) share(workers, stretches, tasks int, do func(task int, s *Scratch)) {
	defer r.busy.Store(false)
	r.crew.run(min(workers, tasks)-1, stretches, tasks, do)
}
