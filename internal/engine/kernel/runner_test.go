package kernel

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"
)

const costly = 1e6

// passes runs the same body through Each and through Sum, the latter with a ring so short that workers wait on it.
var passes = map[string]func(r *Runner, blocks int, body func(block int)){
	"Each": func(r *Runner, blocks int, body func(int)) {
		r.Each(blocks, costly, func(block int, _ *Scratch) { body(block) })
	},
	"Sum": func(r *Runner, blocks int, body func(int)) {
		r.Sum(blocks, costly, make([]float64, 1<<15), func(block int, _ []float64, _ *Scratch) { body(block) })
	},
}

func TestEachVisitsEveryBlockOnce(t *testing.T) {
	for _, workers := range []int{0, 1, 2, 7} {
		withRunner(t, workers, func(r *Runner) {
			for _, blocks := range []int{0, 1, 2, 47, 1000} {
				for _, cost := range []float64{0, 100, costly, math.Inf(1)} {
					visits := make([]int, blocks)
					r.Each(blocks, cost, func(block int, _ *Scratch) { visits[block]++ })
					if !slices.Equal(visits, slices.Repeat([]int{1}, blocks)) {
						t.Fatalf("%d workers, %d blocks, cost %v: visits %v", workers, blocks, cost, visits)
					}
				}
			}
		})
	}
}

func TestSumHasTheSameBitsForAnyWorkers(t *testing.T) {
	for _, width := range []int{0, 1, 57, 20_000, 70_000} {
		for _, blocks := range []int{0, 1, 2, 3, 47, 700} {
			term := func(block, i int) float64 { return math.Sin(float64(block*31 + i)) }
			want := make([]float64, width)
			for block := range blocks {
				for i := 0; i < width; i += 1 + width/20 {
					want[i] += term(block, i)
				}
			}
			var firstTotal []float64
			for _, workers := range []int{1, 2, 3, 16} {
				total := slices.Repeat([]float64{math.NaN()}, width)
				withRunner(t, workers, func(r *Runner) {
					r.Sum(blocks, costly, total, func(block int, acc []float64, _ *Scratch) {
						if block%5 == 0 {
							runtime.Gosched()
						}
						for i := 0; i < len(acc); i += 1 + width/20 {
							acc[i] += term(block, i)
						}
					})
				})
				if workers == 1 {
					firstTotal = total
					near(t, "Sum", total, want)
				}
				if !slices.Equal(total, firstTotal) {
					t.Fatalf("width %d, %d blocks: %d workers give other bits than one", width, blocks, workers)
				}
			}
		}
	}
}

func TestLargeSumUsesFewAccumulators(t *testing.T) {
	const blocks, workers = 500, 3
	seen := make([]*float64, blocks)
	withRunner(t, workers, func(r *Runner) {
		r.Sum(blocks, costly, make([]float64, 1<<17), func(block int, acc []float64, _ *Scratch) { seen[block] = &acc[0] })
	})
	distinct := map[*float64]bool{}
	for _, acc := range seen {
		distinct[acc] = true
	}
	if len(distinct) > 2*workers {
		t.Errorf("%d accumulators", len(distinct))
	}
}

func TestNestedPassesHaveTheirOwnScratch(t *testing.T) {
	withRunner(t, 3, func(r *Runner) {
		r.Each(20, costly, func(outer int, s *Scratch) {
			total := s.Floats(1)
			r.Sum(10, costly, total, func(inner int, acc []float64, s *Scratch) {
				s.Floats(1)[0] = math.NaN()
				acc[0] += float64(outer * inner)
			})
			if total[0] != float64(45*outer) {
				t.Errorf("block %d: total %v", outer, total[0])
			}
		})
	})
}

func TestScratchIsAlignedAndDisjoint(t *testing.T) {
	var s Scratch
	var all [][]float64
	for n := range 200 {
		v := s.Floats(n)
		if len(v) != n || n > 0 && uintptr(unsafe.Pointer(&v[0]))%64 != 0 {
			t.Fatalf("%d floats: length %d at %p", n, len(v), v)
		}
		copy(v, slices.Repeat([]float64{float64(n)}, n))
		all = append(all, v)
	}
	for n, v := range all {
		if !slices.Equal(v, slices.Repeat([]float64{float64(n)}, n)) {
			t.Fatalf("slice %d was overwritten", n)
		}
	}
}

func TestCancellationStopsAtTheNextBlock(t *testing.T) {
	for name, pass := range passes {
		for _, workers := range []int64{1, 4} {
			ctx, cancel := context.WithCancel(context.Background())
			var late atomic.Int64
			err := Run(ctx, int(workers), func(r *Runner) error {
				pass(r, 1000, func(block int) {
					if ctx.Err() != nil {
						late.Add(1)
					} else if block == 100 {
						cancel()
					}
				})
				r.Check()
				return errors.New("the job went on")
			})
			cancel()
			if !errors.Is(err, context.Canceled) || late.Load() >= workers {
				t.Errorf("%s, %d workers: error %v after %d late blocks", name, workers, err, late.Load())
			}
		}
	}
}

func explode() { panic("boom") }

func TestPanicReachesTheCallerWithItsStack(t *testing.T) {
	for name, pass := range passes {
		text := fmt.Sprint(panicOf(func() {
			withRunner(t, 4, func(r *Runner) {
				pass(r, 1000, func(block int) {
					if block == 100 {
						time.Sleep(5 * time.Millisecond) // the other workers fill the ring
						explode()
					}
				})
			})
		}))
		if !strings.Contains(text, "boom") || !strings.Contains(text, "kernel.explode") {
			t.Errorf("%s: panic %q", name, text)
		}
	}
}

func TestRunReturnsTheJobsError(t *testing.T) {
	if err := Run(context.Background(), 0, func(*Runner) error { return errors.ErrUnsupported }); !errors.Is(err, errors.ErrUnsupported) {
		t.Error(err)
	}
}

func TestWorkersJoinInAndLeaveWhenIdle(t *testing.T) {
	eventually := func(what string, holds func() bool) {
		for start := time.Now(); !holds(); time.Sleep(time.Millisecond) {
			if time.Since(start) > 30*time.Second {
				t.Error("never happened:", what)
				return
			}
		}
	}
	before := runtime.NumGoroutine()
	withRunner(t, 4, func(r *Runner) {
		for range 2 {
			var inside atomic.Int64
			r.Each(4, costly, func(int, *Scratch) {
				inside.Add(1)
				eventually("four blocks at once", func() bool { return inside.Load() == 4 })
			})
			eventually("idle workers end", func() bool { return runtime.NumGoroutine() <= before })
		}
	})
}
