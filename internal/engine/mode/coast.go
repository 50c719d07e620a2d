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
// of a rough factor while they descend, and evaluates the Hessian only at the last. It returns nil if it did not move.
func coast(run *kernel.Runner, from *model.Point, f *linear.Factor) *model.Point {
	ridge, ok := from.Posterior.Likelihood.(*model.Ridge)
	if !ok || ridge.Reach == nil || f.Dim() < coastingDim {
		return nil
	}
	var history []secant
	at, gradient := from, f.Whiten(from.Gradient)
	for len(history) < 16+f.Dim()/8 && floats.Norm(gradient, 2) > tolerance*math.Sqrt(float64(f.Dim()))/2 {
		step := quasiNewtonStep(gradient, history)
		theta := f.Colour(step)
		floats.Add(theta, at.Theta)
		next := at.Posterior.With(run, theta, ridge.Slope(run, theta))
		if !descends(at, next) {
			break
		}
		previous := gradient
		at, gradient = next, f.Whiten(next.Gradient)
		change := floats.SubTo(make([]float64, len(step)), gradient, previous)
		curvature := floats.Dot(step, change)
		// Where the curvature has fallen this far, as on separated data, the Hessian is out of date.
		if !(curvature > 0.05*floats.Dot(step, step)) {
			break
		}
		history = append(history, secant{step, change, curvature})
	}
	if at == from {
		return nil
	}
	return at.Posterior.At(run, at.Theta)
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
