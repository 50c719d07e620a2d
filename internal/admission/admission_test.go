package admission

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const (
	mb    = 1 << 20
	large = float64(time.Second)
)

func controller() *Controller {
	return New(Config{Memory: 32 * mb, Cores: 2, Queue: 2, Wait: 10 * time.Second})
}

func enter(t *testing.T, c *Controller) *Ticket {
	t.Helper()
	ticket, err := c.Enter(0, 1)
	expect(t, err, nil)
	return ticket
}

func expect(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

// background starts a step and returns once it has ended or is waiting.
func background(step func() error) chan error {
	done := make(chan error, 1)
	go func() { done <- step() }()
	synctest.Wait()
	return done
}

func TestQueueIsBoundedAndOldestFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, ctx := controller(), t.Context()
		running, older, younger, surplus, small := enter(t, c), enter(t, c), enter(t, c), enter(t, c), enter(t, c)
		expect(t, running.Run(ctx, large), nil)
		second := background(func() error { return younger.Run(ctx, large) })
		first := background(func() error { return older.Run(ctx, large) })

		expect(t, surplus.Run(ctx, large), ErrOverloaded)
		_, err := c.Enter(large, 1)
		expect(t, err, ErrOverloaded)
		expect(t, small.Run(ctx, 1000), nil)
		if small.Cores() != 1 || running.Cores() != 2 {
			t.Errorf("the small ticket gets %d cores and the large one %d", small.Cores(), running.Cores())
		}

		running.Pause()
		expect(t, <-first, nil)
		if len(second) != 0 {
			t.Fatal("two tickets hold the one large slot")
		}
		older.Close()
		expect(t, <-second, nil)
	})
}

func TestQueueRefusesMoreWorkThanCanBeWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, ctx := controller(), t.Context()
		expect(t, enter(t, c).Run(ctx, large), nil)
		long := enter(t, c)
		waiting := background(func() error { return long.Run(ctx, 100*large) })
		expect(t, enter(t, c).Run(ctx, large), ErrOverloaded)
		expect(t, <-waiting, ErrOverloaded)
		if long.Waited() != 10*time.Second {
			t.Errorf("waited %v", long.Waited())
		}
	})
}

func TestSlotIsKeptOnlyThroughAShortWaitOnTheClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, ctx := controller(), t.Context()
		reader, next := enter(t, c), enter(t, c)
		expect(t, reader.Run(ctx, large), nil)
		waiting := background(func() error { return next.Run(ctx, large) })
		reader.Block(time.Second, func() { time.Sleep(time.Millisecond) })
		reader.Block(time.Second, func() { expect(t, <-waiting, nil) })
		if want := time.Second + time.Millisecond; next.Waited() != want {
			t.Errorf("waited %v, want %v", next.Waited(), want)
		}
	})
}

func TestCallerThatLeavesLeavesTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := controller()
		expect(t, enter(t, c).Run(t.Context(), large), nil)
		ctx, leave := context.WithCancel(t.Context())
		ticket := enter(t, c)
		waiting := background(func() error { return ticket.Run(ctx, large) })
		leave()
		expect(t, <-waiting, context.Canceled)
		if queued := c.Usage().Queued; queued != [3]int{} {
			t.Errorf("queued: %v", queued)
		}
	})
}

func TestOldestGetsTheMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, ctx := controller(), t.Context()
		older, younger, youngest, small := enter(t, c), enter(t, c), enter(t, c), enter(t, c)
		expect(t, older.Reserve(ctx, 31*mb), ErrNeverFits)
		expect(t, older.Reserve(ctx, 15*mb), nil)
		expect(t, younger.Reserve(ctx, 14*mb), nil)

		dies := background(func() error { return younger.Reserve(ctx, 5*mb) })
		waits := background(func() error { return older.Reserve(ctx, 5*mb) })
		expect(t, <-dies, ErrOverloaded)
		expect(t, youngest.Reserve(ctx, 9*mb), ErrOverloaded)
		expect(t, small.Reserve(ctx, mb), nil)
		younger.Close()
		expect(t, <-waits, nil)
		if got := c.Usage().Reserved; got != 21*mb+3 {
			t.Errorf("reserved %d", got)
		}
	})
}

func TestRandomTrafficStaysInBudgetAndGivesAllBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := controller()
		var group sync.WaitGroup
		finished := make(chan bool, 400)
		for seed := range uint64(cap(finished)) {
			group.Go(func() {
				random := rand.New(rand.NewPCG(seed, 1))
				time.Sleep(time.Duration(random.IntN(60_000)) * time.Millisecond)
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(random.IntN(3000))*time.Millisecond)
				defer cancel()
				ticket, err := c.Enter(0, 1)
				if err != nil {
					return
				}
				defer ticket.Close()
				for range 5 {
					if ticket.Run(ctx, large*random.ExpFloat64()/20) != nil || ticket.Reserve(ctx, 5*mb*random.Float64()) != nil {
						return
					}
					if u := c.Usage(); u.Reserved > 32*mb || u.Running[2] > 1 {
						t.Errorf("over budget: %+v", u)
					}
					time.Sleep(time.Duration(random.IntN(100)) * time.Millisecond)
					ticket.Pause()
				}
				finished <- true
			})
		}
		group.Wait()
		if u := c.Usage(); u != (Usage{}) || len(finished) < 100 || len(finished) == cap(finished) {
			t.Errorf("%d finished, and still in use: %+v", len(finished), u)
		}
	})
}
