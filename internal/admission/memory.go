package admission

import (
	"context"
	"runtime"
)

const (
	// A ticket of the first lane that holds at most smallHolding may use the share of the budget that larger ones must leave free.
	smallHolding = 8 << 20
	// A holding from collectFrom up is collected before it is given out again, so that it is not resident twice.
	collectFrom = 32 << 20
)

// MaxReservation returns the most memory that one ticket can hold. The rest of the budget is kept for small requests.
func (c *Controller) MaxReservation() int64 { return c.config.Memory - c.config.Memory/16 }

// Fits reports whether the ticket could hold bytes more on an idle server.
func (t *Ticket) Fits(bytes float64) bool {
	return float64(t.held)+bytes <= float64(t.c.MaxReservation())
}

// Reserve takes more memory, before it is allocated.
//
// Tickets that waited for each other's memory would deadlock. So only one waits, the oldest that asks, and younger
// ones are refused meanwhile, which frees what they hold: the wait-die rule.
func (t *Ticket) Reserve(ctx context.Context, bytes float64) error {
	if !t.Fits(bytes) {
		return ErrNeverFits
	}
	c := t.c
	c.mu.Lock()
	t.wanted = int64(bytes)
	yields := c.hungry != nil && c.hungry.age < t.age
	if (!yields || t.small()) && t.take() {
		c.mu.Unlock()
		return nil
	}
	if yields {
		c.mu.Unlock()
		return ErrOverloaded
	}
	if c.hungry != nil {
		c.hungry.wake <- ErrOverloaded
	}
	c.hungry = t
	c.mu.Unlock()

	t.Pause() // those who hold the memory may need the slot to finish
	if err := t.await(ctx, func() { c.hungry = nil }); err != nil {
		return err
	}
	return t.Run(ctx, 0)
}

func (t *Ticket) small() bool {
	return t.held+t.wanted <= smallHolding && t.expected <= t.c.lanes[0].limit
}

// take grants what the ticket wants if there is room. The caller holds the lock.
func (t *Ticket) take() bool {
	ceiling := t.c.MaxReservation()
	if t.small() {
		ceiling = t.c.config.Memory
	}
	if t.c.reserved+t.wanted > ceiling {
		return false
	}
	t.c.reserved += t.wanted
	t.held += t.wanted
	return true
}

func (t *Ticket) release() {
	held := t.held
	t.held = 0
	if held < collectFrom {
		t.c.free(held)
		return
	}
	go func() {
		runtime.GC()
		t.c.free(held)
	}()
}

func (c *Controller) free(bytes int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reserved -= bytes
	if c.hungry != nil && c.hungry.take() {
		c.hungry.wake <- nil
		c.hungry = nil
	}
}
