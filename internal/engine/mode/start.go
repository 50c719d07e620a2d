package mode

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/linear"
	"laplaced/internal/engine/model"
)

// uncorrelatedMisfit is the misfit at which a diagonal factor loses to a Hessian. Sampling alone gives it d/rows.
const uncorrelatedMisfit = 0.3

// start evaluates the posterior where the descent begins. A tall regression begins at the mode of a sample of its rows.
// A wide one coasts: on its columns' variances for as long as they serve, and then on a sample's Hessian.
func start(run *kernel.Runner, p model.Posterior) *model.Point {
	cold := p.Likelihood.Start()
	ridge, ok := p.Likelihood.(*model.Ridge)
	if !ok || ridge.Reach == nil {
		return p.At(run, cold)
	}
	if sample, stride := thinned(p, ridge, max(2048, 40*len(cold))); stride >= 4 {
		if warm := startTall(run, p, sample, math.Sqrt(float64(stride*len(cold)))); warm != nil {
			return warm
		}
	} else if coasts(p) {
		return p.At(run, startWide(run, p, ridge))
	}
	return p.At(run, cold)
}

// startTall takes how far the sample's mode lies from the true one. It returns nil if the sample misleads.
func startTall(run *kernel.Runner, p, sample model.Posterior, noise float64) *model.Point {
	cold := p.Likelihood.Start()
	near := func(at *model.Point, f *linear.Factor) bool {
		return at.Finite() && floats.Norm(f.Whiten(at.Gradient), 2) <= 30*noise
	}
	if coasts(p) {
		from := slopeAt(run, sample, cold)
		if theta, arrived := coast(run, from, uncorrelated(run, from), noise/4, uncorrelatedMisfit); arrived {
			warm := slopeAt(run, p, theta)
			if f := uncorrelated(run, warm); f != nil && near(warm, f) {
				theta, _ = coast(run, warm, f, goalFor(len(cold)), uncorrelatedMisfit)
				return p.At(run, theta)
			}
		}
	}
	if fit := Approach(run, sample.At(run, cold), noise); fit != nil {
		floats.Add(fit.Theta, fit.Step())
		if warm := p.At(run, fit.Theta); near(warm, fit.Factor) {
			return warm
		}
	}
	return nil
}

func startWide(run *kernel.Runner, p model.Posterior, ridge *model.Ridge) []float64 {
	d := len(ridge.Reach)
	if ridge.Rows() < 12*d {
		return ridge.Start()
	}
	from := slopeAt(run, p, ridge.Start())
	theta, arrived := coast(run, from, uncorrelated(run, from), goalFor(d), uncorrelatedMisfit)
	sample, stride := thinned(p, ridge, 20*d)
	if arrived || stride < 2 {
		return theta
	}
	rough := At(run, sample.At(run, theta))
	if rough == nil {
		return theta
	}
	if !slices.Equal(theta, from.Theta) {
		from = slopeAt(run, p, theta)
	}
	theta, _ = coast(run, from, rough.Factor, goalFor(d), 1)
	return theta
}

// uncorrelated factors the Hessian that a regression would have with uncorrelated columns, or returns nil.
func uncorrelated(run *kernel.Runner, at *model.Point) *linear.Factor {
	if !at.Finite() {
		return nil
	}
	terms := at.Posterior.Likelihood.(*model.Ridge).Uncorrelated(run, at.Theta)
	f, _ := linear.Factorize(run, len(at.Theta), append(terms, at.PriorCurvature()...)...)
	return f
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
