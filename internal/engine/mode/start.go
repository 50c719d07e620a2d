package mode

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/linear"
	"laplaced/internal/engine/model"
)

// start evaluates the posterior where the descent begins. A tall regression begins at the mode of a sample of its rows,
// and a wide one coasts on a sample's Hessian.
func start(run *kernel.Runner, p model.Posterior) *model.Point {
	cold := p.Likelihood.Start()
	ridge, ok := p.Likelihood.(*model.Ridge)
	if !ok || ridge.Reach == nil {
		return p.At(run, cold)
	}
	d := len(cold)
	if sample, stride := thinned(p, ridge, max(2048, 40*d)); stride >= 4 {
		noise := math.Sqrt(float64(stride * d)) // how far the sample's mode lies from the true one
		if fit := Approach(run, sample.At(run, cold), noise); fit != nil {
			floats.Add(fit.Theta, fit.Step())
			if warm := p.At(run, fit.Theta); warm.Finite() && floats.Norm(fit.Factor.Whiten(warm.Gradient), 2) <= 30*noise {
				return warm
			}
		}
	} else if sample, stride := thinned(p, ridge, 20*d); stride >= 2 && d >= coastingDim {
		if rough, from := At(run, sample.At(run, cold)), p.With(run, cold, ridge.Slope(run, cold)); rough != nil && from.Finite() {
			if at := coast(run, from, rough.Factor); at != nil {
				return at
			}
		}
	}
	return p.At(run, cold)
}

// thinned is the posterior of about so many of the rows, and the factor by which they are thinned.
func thinned(p model.Posterior, ridge *model.Ridge, rows int) (sample model.Posterior, stride int) {
	if p.Likelihood, stride = ridge.Thinned(rows); stride > 1 && p.Penalty == nil {
		// A weak pull holds the columns that the sample misses or separates.
		d := len(ridge.Reach)
		hold := floats.MulTo(make([]float64, d), ridge.Reach, ridge.Reach)
		floats.Scale(0.02*float64(stride), hold)
		p.Penalty = &model.Penalty{Squares: linear.Squares{Design: linear.Diagonal(d, 1), Weights: hold}, Centre: ridge.Start(), Spread: make([]float64, d)}
	}
	return p, stride
}
