// Package mode finds the mode of a posterior by damped Newton steps, and proves that it is one or says why none exists.
package mode

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/linear"
	"laplaced/internal/engine/model"
	"laplaced/internal/engine/special"
)

// Fit is the Gaussian at a point, mode or not: its mean is Theta and its precision the Hessian there.
type Fit struct {
	*model.Point
	Factor    *linear.Factor
	Whitened  []float64 // the gradient
	Decrement float64   // its length: the distance to the mode in standard deviations, to first order

	// What rounding leaves, whitened and to first order: of the gradient in length, of the Hessian in nuclear norm.
	GradientError, HessianError float64
}

// maxPredictorSD keeps the leverage of a row negligible if its weight underflows.
const maxPredictorSD = 1e125

// At returns the Gaussian at a point, or nil if the Hessian there is not positive definite as far as float64 can tell.
func At(run *kernel.Runner, at *model.Point) *Fit {
	if !at.Finite() {
		return nil
	}
	hessian := at.Hessian()
	f, _ := linear.Factorize(run, len(at.Theta), hessian...)
	if f == nil {
		return nil
	}
	if ridge, ok := at.Posterior.Likelihood.(*model.Ridge); ok && !(ridge.Swing(f.SD) <= maxPredictorSD) {
		return nil
	}
	fit := &Fit{Point: at, Factor: f, Whitened: f.Whiten(at.Gradient)}
	fit.Decrement = floats.Norm(fit.Whitened, 2)
	fit.account(hessian)
	return fit
}

// account carries the point's rounding errors into whitened coordinates.
func (fit *Fit) account(hessian []linear.Squares) {
	f, d := fit.Factor, float64(len(fit.Theta))
	size := d // of the whitened terms; more where some are negative
	for _, q := range hessian {
		for i, w := range q.Weights {
			if w < 0 {
				row := make([]float64, len(fit.Theta))
				q.Design.Row(i, row)
				size -= 2 * w * math.Pow(floats.Norm(f.Whiten(row), 2), 2)
			}
		}
	}
	sums := special.Eps * (linear.Depth(fit.Posterior.Likelihood.Rows()) + d) * floats.Dot(f.Scale, f.SD)
	fit.HessianError = f.Error + sums + (fit.Data.CurvatureNoise+8*special.Eps)*size
	fit.GradientError = floats.Dot(fit.Data.GradientNoise, f.SD) + fit.Data.Drift
	for j, gradient := range fit.Data.Gradient { // which the penalty's and the tilt's cancel
		fit.GradientError += special.Eps * (d + 2) * (math.Abs(gradient) + math.Abs(fit.Gradient[j]-gradient)) * f.SD[j]
	}
	if p := fit.Posterior.Penalty; p != nil {
		root := math.Sqrt(p.Weight(fit.Q))
		spread := special.Eps * (d + 4) * root * floats.Dot(p.Spread, f.SD)
		fit.HessianError += (p.Error + 2*spread) * size
		fit.GradientError += root * (p.RootNoise(fit.Theta, fit.Q) + spread*math.Sqrt(fit.Q)) * math.Sqrt(size/d)
	}
}

// Dim is the number of working coordinates.
func (fit *Fit) Dim() int { return len(fit.Theta) }

// Grain is how far, in standard deviations, rounding Theta to float64 can move it.
func (fit *Fit) Grain() float64 {
	sum := 0.0
	for j, theta := range fit.Theta {
		sum += math.Abs(theta) * fit.Factor.Scale[j]
	}
	return special.Eps * sum
}

// Step is Newton's step.
func (fit *Fit) Step() []float64 {
	step := fit.Factor.Colour(fit.Whitened)
	floats.Scale(-1, step)
	return step
}

// Purpose keeps apart the random streams of one seed.
type Purpose uint64

// The purposes.
const (
	ForBracket Purpose = iota
	ForDraws
	ForComparison
)

// Sample passes block b of n draws from the Gaussian to visit, each as its number, its whitened coordinates and theta.
// The draws depend on the seed, the purpose and the block alone.
func (fit *Fit) Sample(seed uint64, purpose Purpose, n, b int, s *kernel.Scratch, visit func(i int, z, theta []float64)) {
	var key [32]byte
	for k, word := range []uint64{seed, uint64(purpose), uint64(b)} {
		binary.LittleEndian.PutUint64(key[8*k:], word)
	}
	random := rand.New(rand.NewChaCha8(key))
	z, theta := s.Floats(fit.Dim()), s.Floats(fit.Dim())
	low, high := linear.Span(n, b)
	for i := low; i < high; i++ {
		for j := range z {
			z[j] = random.NormFloat64()
		}
		fit.Factor.ColourTo(theta, z)
		floats.Add(theta, fit.Theta)
		visit(i, z, theta)
	}
}
