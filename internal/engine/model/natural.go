package model

import (
	"math"

	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/linear"
	"laplaced/internal/engine/special"
	"laplaced/internal/matrix"
)

// partition is the log partition function psi of a two-parameter family, inside its domain.
type partition interface {
	// value returns psi and its gradient, each with the summed magnitude of its terms.
	value(a, b float64) (psi, size float64, gradient, gradientSize [2]float64)
	// hessian returns psi'' in a form that does not cancel needlessly.
	hessian(a, b float64) linear.Squares
	// third bounds psi''' over a ball in the norm of psi''(a, b).
	third(a, b float64) Third
}

// Natural is the likelihood N psi(theta) - Sum.theta of a two-parameter family, with N > 0.
type Natural struct {
	N       float64
	Sum     [2]float64
	sumSize [2]float64 // the summed magnitudes that Sum was rounded from
	psi     partition
	domain  *Domain
	start   []float64
}

// Rows implements Likelihood. One value costs as much as this many rows of a regression.
func (*Natural) Rows() int { return 64 }

// Start implements Likelihood.
func (f *Natural) Start() []float64 { return f.start }

// Least implements Likelihood. No closed form is known for every family.
func (*Natural) Least() *LogSum { return &LogSum{Value: math.Inf(-1)} }

func (f *Natural) at(theta []float64) (value, noise float64, gradient, gradientNoise [2]float64) {
	value, noise, gradient, gradientNoise = f.psi.value(theta[0], theta[1])
	value, noise = f.N*value, 8*special.Eps*f.N*noise
	for j, sum := range f.Sum {
		value, noise = value-sum*theta[j], noise+4*special.Eps*f.sumSize[j]*math.Abs(theta[j])
		gradient[j], gradientNoise[j] = f.N*gradient[j]-sum, 8*special.Eps*(f.N*gradientNoise[j]+f.sumSize[j])
	}
	return value, noise, gradient, gradientNoise
}

// Evaluate implements Likelihood.
func (f *Natural) Evaluate(_ *kernel.Runner, theta []float64) *Evaluation {
	if f.domain.Crossed(theta) >= 0 {
		return &Evaluation{Value: math.Inf(1)}
	}
	value, noise, gradient, gradientNoise := f.at(theta)
	return &Evaluation{Value: value, Noise: noise, Gradient: gradient[:], GradientNoise: gradientNoise[:],
		Curvature: []linear.Squares{f.psi.hessian(theta[0], theta[1]).Scaled(f.N)}, CurvatureNoise: 16 * special.Eps}
}

// Probe implements Likelihood.
func (f *Natural) Probe(_ *kernel.Runner, points matrix.Block, out Probed, s *kernel.Scratch) {
	theta := s.Floats(2)
	for k := range points.Rows {
		if points.Row(k, theta); f.domain.Crossed(theta) >= 0 {
			continue
		}
		value, noise, gradient, _ := f.at(theta)
		out.Value[k], out.Noise[k] = out.Value[k]+value, out.Noise[k]+noise
		for j := range out.Gradient.Cols {
			out.Gradient.Column(j)[k] += gradient[j]
		}
	}
}

// Third implements Likelihood.
func (f *Natural) Third(run *kernel.Runner, theta []float64, factor *linear.Factor) Third {
	return fromFisher(run, f, f.N, theta, factor, f.psi.third(theta[0], theta[1]))
}

// fromFisher turns a bound for one of a likelihood's n observations, in its Fisher norm, into one for all of them in a
// factor's norm, with a margin for rounding. A prior that takes a share of the Hessian shrinks the ball.
func fromFisher(run *kernel.Runner, l Likelihood, n float64, theta []float64, f *linear.Factor, one Third) Third {
	share := 1.0
	if len(theta) <= 2 {
		_, share = linear.EigenRange(f.Whitened(run, l.Evaluate(run, theta).Curvature...))
		share += 4 * f.Error
	}
	unit := math.Sqrt(share / n) // the longest Fisher length of a unit step
	return func(radius float64, norm ThirdNorm) float64 {
		bound := one(radius*unit, norm) * unit * share * (1 + 1e-9)
		if math.IsNaN(bound) {
			return math.Inf(1)
		}
		return bound
	}
}

// selfConcordant bounds psi‴ over a ball of radius rho on which no projection of the statistic has a skewness above
// k. The Hessian at distance z then lies between (1 - kz/2)^2 and its inverse times the centre's (Nesterov, 2004).
func selfConcordant(k, rho float64, norm ThirdNorm) float64 {
	x := k * rho / 2
	switch {
	case !(x < 1):
		return math.Inf(1)
	case norm == Lipschitz:
		return k * (1 - x/2) / ((1 - x) * (1 - x))
	}
	return k / ((1 - x) * (1 - x) * (1 - x))
}
