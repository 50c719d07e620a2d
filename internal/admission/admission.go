// Package admission decides which requests may use memory and processors now, which wait, and which are turned away.
//
// A request holds a Ticket, and pays as it goes. Its declared length chooses its queue and is granted nothing, so a
// client that stalls holds only the memory for what it has sent, and no processor. The oldest ticket always goes first.
package admission

import (
	"context"
	"errors"
	"sync"
	"time"
)

var (
	// ErrOverloaded means that there is no room now. A later try may succeed.
	ErrOverloaded = errors.New("admission: overloaded")
	// ErrNeverFits means that the request needs more memory than MaxReservation.
	ErrNeverFits = errors.New("admission: over the memory budget")
)

// Config sizes a Controller.
type Config struct {
	Memory int64         // bytes for all requests together
	Cores  int           // processors
	Queue  int           // most tickets that wait in a lane, for each of its slots
	Wait   time.Duration // longest that one ticket waits, in all
}

// Controller shares out memory and processors.
type Controller struct {
	config Config

	mu       sync.Mutex
	issued   uint64
	lanes    [len(Lanes)]lane
	reserved int64
	hungry   *Ticket // the one ticket that waits for memory
}

// New returns a Controller with nothing in use.
func New(config Config) *Controller {
	return &Controller{config: config, lanes: newLanes(config.Cores)}
}

// Ticket is one request's claim. It belongs to one goroutine, which must Close it.
type Ticket struct {
	c    *Controller
	age  uint64     // lower is older
	wake chan error // the verdict on a wait

	lane     *lane // where it runs, waits or last ran
	running  bool
	work     float64 // nanoseconds on one core, so far
	expected float64 // of its whole work, when it came

	held, wanted int64
	waited       time.Duration
}

// Enter issues a ticket that holds a first few bytes, if they and a place in the queue for the expected work, in
// nanoseconds on one core, are free now.
func (c *Controller) Enter(expected float64, bytes int64) (*Ticket, error) {
	t := &Ticket{c: c, expected: expected, wanted: bytes, wake: make(chan error, 1)}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.full(c.laneFor(expected)) || !t.take() {
		return nil, ErrOverloaded
	}
	c.issued++
	t.age = c.issued
	return t, nil
}

// Waited returns the time that the ticket has spent in queues.
func (t *Ticket) Waited() time.Duration { return t.waited }

// Close gives everything back.
func (t *Ticket) Close() {
	t.Pause()
	t.release()
}

// await waits for a verdict. If the context ends or patience runs out first, it leaves its queue by withdraw.
func (t *Ticket) await(ctx context.Context, withdraw func()) error {
	start := time.Now()
	defer func() { t.waited += time.Since(start) }()
	timer := time.NewTimer(t.c.config.Wait - t.waited)
	defer timer.Stop()

	err := ErrOverloaded
	select {
	case verdict := <-t.wake:
		return verdict
	case <-ctx.Done():
		err = ctx.Err()
	case <-timer.C:
	}
	t.c.mu.Lock()
	defer t.c.mu.Unlock()
	select {
	case verdict := <-t.wake: // it came meanwhile
		return verdict
	default:
		withdraw()
		return err
	}
}

// Usage is what is in use at one moment. The arrays follow Lanes.
type Usage struct {
	Reserved        int64
	Running, Queued [len(Lanes)]int
}

// Usage returns what is in use.
func (c *Controller) Usage() Usage {
	c.mu.Lock()
	defer c.mu.Unlock()
	usage := Usage{Reserved: c.reserved}
	for i := range c.lanes {
		usage.Running[i], usage.Queued[i] = c.lanes[i].running, len(c.lanes[i].queue)
	}
	return usage
}
