package certify

// Parameters with a boundary. With phi = Y t - M log t the Gaussian has mass outside the domain, so E R is infinite.
// Below a cut t = (1-c) eta, continue phi by its quadratic there. That lowers V, and gives a ridge posterior on the whole
// space whose density is below the true one wherever no term is cut. So TV is at most the Gaussian's mass beyond the
// cuts plus its distance from the continued posterior, which the evidence gap bounds.
//
// With y = k/eta and N = M/h, the Gamma integral in U is M (y - log(1+y)) + h (B(N) - log(1+y)), in which the cut puts a
// Gaussian tail. For A: r/M <= -x^3/3 + x^4/4 - x^5/5 + (5-4c) x^6/(30 (1-c)^2) for every x = t/eta.

import (
	"math"

	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/model"
	"laplaced/internal/engine/special"
)

type gammaIntegrals struct{}

func (gammaIntegrals) skew(rows model.Rows, skew []float64) {
	for i, t := range rows.Eta {
		if skew[i] = 0; rows.M[i] > 0 {
			skew[i] = -2 / t
		}
	}
}

func (gammaIntegrals) mean(rows block, _ *kernel.Scratch) (sum tally) {
	for i, m := range rows.M {
		if m > 0 {
			rest, x := rows.cut[i]/rows.Eta[i], rows.SD[i]/rows.Eta[i] // rest = 1 - c
			v := rows.shrink * x * x
			sum.value += m * v * v * (0.75 + (1+4*rest)*v/(2*rest*rest))
		}
	}
	sum.size = 3 * sum.value
	return sum
}

func (gammaIntegrals) upper(rows block, k []float64, _ *kernel.Scratch) (sum tally) {
	for i, m := range rows.M {
		if m == 0 {
			continue
		}
		t, w, sd := rows.Eta[i], rows.Curve[i], rows.SD[i]
		y1, v := 1+k[i]/t, rows.shrink*sd*sd
		if !(y1 > margin+rows.doubt*sd/t) || (rows.cut != nil && rows.cut[i] >= t) {
			return tally{value: inf}
		}
		h, log := w*v, math.Log(y1)
		entropy, binet := m*(y1-1-log), binetAbove(h/m)
		u := entropy + h*(binet-log)
		if rows.cut != nil {
			n, c := m/h, 1-rows.cut[i]/t
			b := c - (y1-1)*(1-c)
			tail := (n+1)*math.Log1p(-c) + n*c*y1 + logScaledTail(b*math.Sqrt(n))
			if u /= h; tail > u-14 { // the tail replaces a part of the Gamma integral that is worth taking out
				u += math.Log(gammaMass(n+1, n*y1*(1-c), inf) + 1e-11)
			}
			u = h * special.LogAdd(u, tail+1e-12*(1+n*(1+y1)))
		}
		sum.value += u
		sum.size += math.Abs(u) + entropy + h*(binet+math.Abs(log))
		sum.floor += m*math.Abs(y1-1) + h
		sum.slope += w * sd * (math.Abs(k[i]) + v/t) * (1 + 1/y1)
	}
	return sum
}

// logScaledTail bounds x^2/2 + log P(xi > x), by Mills's ratio where the tail would underflow.
func logScaledTail(x float64) float64 {
	if x > 30 {
		return -math.Log(x) - special.Log2Pi/2
	}
	return x*x/2 + math.Log(special.NormalTail(x))
}

func (gammaIntegrals) limits(rows model.Rows, i int) (low, high float64) { return -rows.Eta[i], inf }

func (gammaIntegrals) moments(rows model.Rows, i int, k float64) (mean, variance float64) {
	t := rows.Eta[i]
	y1, stretch := 1+k/t, 1+rows.SD[i]*rows.SD[i]/(t*t)
	return t * (stretch/y1 - 1), stretch / (y1 * y1)
}

// cutDepths are the values of c to try.
var cutDepths = []float64{0.35, 0.5, 0.65, 0.8, 0.9}

// cutAt cuts each row at 1 - c times its anchor, and returns the Gaussian's mass beyond the cuts. A row with M = 0 is cut
// at its wall.
func (g *gap) cutAt(c float64, anchors []float64) (cut []float64, mass float64) {
	cut = make([]float64, len(anchors))
	for i, t := range g.rows.Eta {
		if g.rows.M[i] > 0 {
			cut[i] = (1 - c) * anchors[i]
		}
		mass += special.NormalTail((t-cut[i])/g.rows.SD[i]*(1-g.fit.HessianError) - g.fit.GradientError)
	}
	return cut, mass * (1 + 1e-12)
}

// continued turns the bounds of a continued posterior into those of the true one. The two integrands agree off the
// cuts, where the continued posterior has at least 1 - TV of its mass.
func continued(mass, tv, mean float64) Bounds {
	b := unbounded()
	if b.TV = least(inf, mass+tv); b.TV < 1 {
		b.Lower = -mean + math.Log1p(-b.TV)
	}
	return b
}

// boundsInside are the bounds of a convex posterior with walls, from the best of a few cuts.
func (g *gap) boundsInside(run *kernel.Runner) Bounds {
	best, sharpen := unbounded(), func() Bounds { return unbounded() }
	for _, c := range cutDepths {
		cut, mass := g.cutAt(c, g.rows.Eta)
		mean := g.mean(run, view{cut: cut})
		upper, _ := g.upper(run, view{cut: cut})
		b := continued(mass, fromKL(mean+upper), mean)
		if b.TV < best.TV {
			sharpen = func() Bounds { return continued(mass, g.weighted(run, cut, mean, -mean, upper), mean) }
		}
		best.meet(b)
	}
	best.meet(sharpen())
	return best
}
