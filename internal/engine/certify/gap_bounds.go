package certify

import (
	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/mode"
)

// evidenceGap takes the fit's gap, or nil.
func evidenceGap(run *kernel.Runner, fit *mode.Fit, g *gap, keepTails bool) Result {
	if g == nil {
		return failed(EvidenceGap, "the posterior is not a sum of functions of linear forms")
	}
	result := Result{Method: EvidenceGap, Bounds: unbounded()}
	if fit.Posterior.Convex() {
		result.Bounds, result.tails = g.bounds(run), chernoff{fit, g}
	} else {
		result.Bounds, result.tails = studentGap(run, fit, g, keepTails)
	}
	switch {
	case result.Upper == inf:
		result.Reason = "no finite upper bound on the evidence was found"
	case !(result.TV < inf):
		result.TV, result.Reason = inf, "the Gaussian's mean of the log posterior has no finite bound, as where a row has extreme leverage"
	}
	return result
}

// thirdFloor is at most the k that katsevich would find, an eigenvalue of a matrix whose trace is at least the skewness.
func (g *gap) thirdFloor() float64 {
	if g == nil || g.lift != nil {
		return 0
	}
	return g.skewness / float64(g.fit.Dim())
}

// bounds are those of a convex posterior.
func (g *gap) bounds(run *kernel.Runner) Bounds {
	b := unbounded()
	upper, allowance := g.feasibleUpper(run)
	lower := -inf
	if g.fit.Posterior.Penalty == nil && g.fit.Posterior.Likelihood.Rows() == g.fit.Dim() && upper < inf {
		// The rows are orthogonal, so the inequality is an identity, but for Binet's function being bounded from above.
		lower = upper - 2*allowance - 3e-8*float64(len(g.k0))
	}
	if g.fit.Posterior.Domain != nil {
		b = g.boundsInside(run)
	} else {
		mean := g.mean(run, view{})
		b.KL, b.Lower = mean+upper, -mean
		b.TV = least(fromKL(b.KL), g.weighted(run, nil, mean, max(lower, -mean), upper))
	}
	b.Lower, b.Upper = max(b.Lower, lower), upper
	if g.lift != nil {
		return g.marginal(b)
	}
	return b
}
