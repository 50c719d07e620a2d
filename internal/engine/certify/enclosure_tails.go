package certify

import (
	"math"
	"sync"

	"laplaced/internal/engine/kernel"
)

// gridTails bounds a tail by the masses of the boxes that reach into it.
type gridTails struct {
	*enclosure
	reach float64 // of the last grid
	once  sync.Once
	grid  *grid
	mass  *gridMass
}

// tail returns a function that bounds P(form.(theta - mean) > x).
func (t *gridTails) tail(run *kernel.Runner, form []float64, b Bounds) func(x float64) float64 {
	t.once.Do(func() {
		// Its excess is one box, whatever TV is.
		p := plan{step: [...]float64{1: 0.02, 2: 0.17}[t.fit.Dim()], reach: max(massReach, t.reach), planes: true}
		for ; t.cost(p) < 0.2; p.reach *= 8 {
			t.grid, t.reach = t.evaluate(run, p, new(kernel.Scratch)), p.reach
			if t.mass = t.grid.boundMass(run); t.mass.outside < 1e-4*t.mass.inside || p.reach > 500 {
				return
			}
		}
	})
	if t.mass == nil {
		return func(float64) float64 { return 1 }
	}
	g := t.grid
	var down [2]float64
	for k, slope := range g.fit.Factor.Whiten(form) {
		down[k] = -slope
	}
	reaches, width := make([]float64, len(t.mass.boxes)), len(g.axes[1].nodes)
	for k := range reaches {
		reaches[k] = -lowest(down, [2]float64{}, g.box([2]int{k / width, k % width}))
	}
	scale := math.Exp(t.mass.upper-b.Lower) / (t.mass.inside + t.mass.outside)
	return func(x float64) float64 {
		sum := t.mass.outside
		for k, reach := range reaches {
			if reach >= x {
				sum += t.mass.boxes[k]
			}
		}
		return sum * scale
	}
}

func (t *gridTails) above(run *kernel.Runner, form []float64, x float64, b Bounds) float64 {
	if b.KL < inf { // which gives as much for less
		return 1
	}
	return t.tail(run, form, b)(x)
}

func (t *gridTails) quantile(run *kernel.Runner, form []float64, tail, toBeat float64, b Bounds) float64 {
	above := t.tail(run, form, b)
	holds := func(x float64) bool { return above(x) <= tail }
	if far := min(toBeat, 4*t.reach); holds(far) {
		return bisect(-cellEdge, far, holds)
	}
	return inf
}
