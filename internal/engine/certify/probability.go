package certify

// An event, or any quantity in [0, 1], with mean p under the Gaussian has a posterior mean p' within TV of p. By the data
// processing inequality, the two-point divergence kl(p || p') is also at most KL, and kl(p' || p) at most Reverse.

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/special"
)

// tails bounds the posterior's tail in t = form.(theta - mean), which has variance 1 under the Gaussian.
type tails interface {
	// above bounds P(t > x).
	above(run *kernel.Runner, form []float64, x float64, b Bounds) float64
	// quantile returns an x with P(t > x) <= tail, or +Inf. It need not try if it cannot get below toBeat.
	quantile(run *kernel.Runner, form []float64, tail, toBeat float64, b Bounds) float64
}

// Mean bounds the posterior mean of a quantity in [0, 1] whose mean under the Gaussian lies in [low, high].
func (c *Certificate) Mean(low, high float64) (lower, upper float64) {
	return max(0, 1-c.atMost(1-low)-4*special.Eps), c.atMost(high)
}

func (c *Certificate) atMost(p float64) float64 {
	const slack = 8 * special.Eps // for the rounding of p and of a divergence
	// The divergences are those of the Gaussian with the exact Hessian.
	p = min(1, p*(1+slack)+c.fit.HessianError+1e-300)
	bound := min(1, p+c.TV)
	bound = descend(bound, c.KL+slack, func(q float64) (float64, float64) { return twoPoint(p, q), (q - p) / (q * (1 - q)) })
	return descend(bound, c.Reverse+slack, func(q float64) (float64, float64) {
		return twoPoint(q, p), math.Log(q/p) + math.Log((1-p)/(1-q))
	})
}

func twoPoint(p, q float64) float64 { return p*math.Log(p/q) + (1-p)*(math.Log1p(-p)-math.Log1p(-q)) }

// descend moves a bound down towards where a rising convex function equals limit. Newton's steps never pass that point.
func descend(bound, limit float64, f func(q float64) (value, slope float64)) float64 {
	for q, steps := min(bound, 1-1e-9), 0; limit < inf && steps < 40; steps++ {
		value, slope := f(q)
		if !(value > limit && slope > 0) {
			break
		}
		step := 0.999 * (value - limit) / slope
		if q -= step; step < 1e-4*min(q, 1-q) {
			return q
		}
		bound = q
	}
	return bound
}

// Tails answers questions about the posterior's tails along linear forms.
type Tails struct {
	c       *Certificate
	tail    float64
	anyForm float64 // the quantile that TV and KL prove for every form
}

// Tails prepares for quantiles that leave the given tail.
func (c *Certificate) Tails(tail float64) *Tails {
	holds := func(x float64) bool { return c.atMost(special.NormalTail(x)) <= tail }
	t := &Tails{c: c, tail: tail, anyForm: inf}
	if holds(40) {
		t.anyForm = bisect(0, 40, holds)
	}
	return t
}

// bisect returns a point, near the least in (low, high], at which a condition holds. It must hold at high.
func bisect(low, high float64, holds func(x float64) bool) float64 {
	for high-low > 1e-4*(1+math.Abs(high)) {
		if middle := (low + high) / 2; holds(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}

// Quantile returns an x such that form.(theta - mean) exceeds x standard deviations with at most the tail's posterior
// probability, or +Inf. The form has the standard deviation sd.
func (t *Tails) Quantile(run *kernel.Runner, form []float64, sd float64) float64 {
	x, unit := t.anyForm, floats.ScaleTo(make([]float64, len(form)), 1/sd, form)
	for _, r := range slices.Backward(t.c.Results) {
		if r.tails != nil {
			x = least(x, r.tails.quantile(run, unit, t.tail, x, t.c.Bounds))
		}
	}
	return x + math.Abs(x)*t.c.fit.HessianError
}

// Above bounds the posterior probability that form.(theta - mean) exceeds x standard deviations.
func (c *Certificate) Above(run *kernel.Runner, form []float64, sd, x float64) float64 {
	x -= math.Abs(x) * c.fit.HessianError
	p, unit := c.atMost(special.NormalTail(x)), floats.ScaleTo(make([]float64, len(form)), 1/sd, form)
	for _, r := range c.Results {
		if r.tails != nil {
			p = least(p, max(1e-300, r.tails.above(run, unit, x, c.Bounds)*(1+1e-9)))
		}
	}
	return p
}
