package certify

import (
	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/mode"
)

// evidenceGap also returns a lower bound on the norm of the third derivative, if it has one.
func evidenceGap(run *kernel.Runner, fit *mode.Fit, keepTails bool) (result Result, skewness float64) {
	g := newGap(run, fit)
	if g == nil {
		return failed(EvidenceGap, "the posterior is not a sum of functions of linear forms"), 0
	}
	result = Result{Method: EvidenceGap, Bounds: unbounded()}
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
	if g.lift != nil {
		return result, 0
	}
	return result, g.skewness / float64(fit.Dim())
}

// bounds are those of a convex posterior.
func (g *gap) bounds(run *kernel.Runner) Bounds {
	b := unbounded()
	upper, allowance := g.feasibleUpper(run)
	lower := -inf
	if g.fit.Posterior.Penalty == nil && len(g.k0) == g.fit.Dim() && upper < inf {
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
