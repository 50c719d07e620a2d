package certify

// The sampled bracket. TV = E max(1 - exp(-R - u), 0), which rises with u, so the ends of u's bracket give two means of
// quantities in [0, 1] that enclose it. The empirical Bernstein inequality (Maurer and Pontil, 2009, Theorem 4) bounds
// each from independent draws. It can fail by chance, so it never enters the certified bound.

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/linear"
	"laplaced/internal/engine/mode"
	"laplaced/internal/engine/special"
)

// SampledFailure is the probability that a sampled bracket misses, half of it at each end.
const SampledFailure = 1e-6

// Sample brackets TV from at least two draws.
func (c *Certificate) Sample(run *kernel.Runner, seed uint64, draws int) (lower, upper float64) {
	fit, sums := c.fit, make([]float64, 4)
	run.Sum(linear.Blocks(draws), probeCost(fit.Posterior.Likelihood, fit.Dim()), sums, func(b int, sums []float64, s *kernel.Scratch) {
		low, high := linear.Span(draws, b)
		points, squares := scratchBlock(s, high-low, fit.Dim()), s.Floats(high-low)
		fit.Sample(seed, mode.ForBracket, draws, b, s, func(i int, z, theta []float64) {
			squares[i-low] = floats.Dot(z, z)
			for j, value := range theta {
				points.Column(j)[i-low] = value
			}
		})
		v := probe(run, fit, fit.Posterior.Likelihood, points, false, s)
		for i, square := range squares {
			r, noise := v.rise(i, math.Sqrt(square))
			r -= square / 2
			// A NaN counts as 0 below and as 1 above.
			for k, end := range [2]float64{-least(0, math.Expm1(-r+noise-c.Lower)), max(0, least(1, -math.Expm1(-r-noise-c.Upper)))} {
				sums[2*k], sums[2*k+1] = sums[2*k]+end, sums[2*k+1]+end*end
			}
		}
	})
	n, level := float64(draws), math.Log(2/(SampledFailure/2))
	margin := func(sum, squares float64) float64 {
		variance := max(0, squares-sum*sum/n)/(n-1) + special.Eps*linear.Depth(draws)
		return math.Sqrt(2*variance*level/n) + 7*level/(3*(n-1)) + fit.HessianError
	}
	return max(0, sums[0]/n-margin(sums[0], sums[1])), min(c.TV, sums[2]/n+margin(sums[2], sums[3]))
}
