package mode

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/linear"
	"laplaced/internal/engine/model"
)

// coastingDim is the dimension from which a Hessian costs several gradients.
const coastingDim = 56

// coast spares a wide regression most of its Hessians. It takes L-BFGS steps (Nocedal, 1980) in the whitened coordinates
// of a rough factor, from a point that needs only a gradient. It returns where it stopped, and whether that seems to
// lie within goal deviations of the mode.
//
// It gives up when the squared sine of the angle between a step and the gradient's change passes misfit. That is about
// the variance of the whitened Hessian's eigenvalues, and the square of the rate of convergence.
func coast(run *kernel.Runner, from *model.Point, f *linear.Factor, goal, misfit float64) (theta []float64, arrived bool) {
	if f == nil || !from.Finite() {
		return from.Theta, false
	}
	var history []secant
	at, gradient := from, f.Whiten(from.Gradient)
	before, last := math.NaN(), math.NaN() // the distances of the last two points
	for len(history) < 16+f.Dim()/8 {
		step := quasiNewtonStep(gradient, history)
		distance, ahead := math.Sqrt(-floats.Dot(gradient, step)), f.Colour(step)
		if floats.Add(ahead, at.Theta); distance <= 0.7*goal {
			return at.Theta, true
		}
		// The last step is taken on trust, as the Hessian's pass gives the gradient too.
		if distance*max(distance/last, last/before) <= 0.5*goal {
			return ahead, true
		}
		next := slopeAt(run, at.Posterior, ahead)
		if !descends(at, next) {
			break
		}
		previous := gradient
		at, gradient, before, last = next, f.Whiten(next.Gradient), last, distance
		change := floats.SubTo(make([]float64, len(step)), gradient, previous)
		curvature, length := floats.Dot(step, change), floats.Dot(step, step)
		// Where the curvature has fallen this far, as on separated data, the factor is out of date.
		if !(curvature > 0.05*length && curvature*curvature >= (1-misfit)*length*floats.Dot(change, change)) {
			break
		}
		history = append(history, secant{step, change, curvature})
	}
	return at.Theta, false
}

// coasts reports whether a posterior is a regression's, and wide enough to coast.
func coasts(p model.Posterior) bool {
	ridge, ok := p.Likelihood.(*model.Ridge)
	return ok && len(ridge.Reach) >= coastingDim
}

// slopeAt evaluates a regression's posterior without its Hessian.
func slopeAt(run *kernel.Runner, p model.Posterior, theta []float64) *model.Point {
	return p.With(run, theta, p.Likelihood.(*model.Ridge).Slope(run, theta))
}

// secant is a step, the gradient's change over it, and their product.
type secant struct {
	step, change []float64
	curvature    float64
}

// quasiNewtonStep is the two-loop recursion.
func quasiNewtonStep(gradient []float64, history []secant) []float64 {
	step, shares := floats.ScaleTo(make([]float64, len(gradient)), -1, gradient), make([]float64, len(history))
	for k, s := range slices.Backward(history) {
		shares[k] = floats.Dot(s.step, step) / s.curvature
		floats.AddScaled(step, -shares[k], s.change)
	}
	if len(history) > 0 {
		last := history[len(history)-1]
		floats.Scale(last.curvature/floats.Dot(last.change, last.change), step)
	}
	for k, s := range history {
		floats.AddScaled(step, shares[k]-floats.Dot(s.change, step)/s.curvature, s.step)
	}
	return step
}
