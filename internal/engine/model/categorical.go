package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/linear"
	"laplaced/internal/engine/special"
	"laplaced/internal/matrix"
)

// Categorical is the likelihood -sum_j Counts_j log p_j in the log odds theta_j = log(p_j/p_0). N > 0 sums the counts.
type Categorical struct {
	Counts []float64
	N      float64
}

// Rows implements Likelihood.
func (c *Categorical) Rows() int { return len(c.Counts) }

// Start implements Likelihood.
func (c *Categorical) Start() []float64 {
	pad := 0.0
	if floats.Min(c.Counts) == 0 {
		pad = 0.5
	}
	theta := make([]float64, len(c.Counts)-1)
	for j := range theta {
		theta[j] = math.Log((c.Counts[j+1] + pad) / (c.Counts[0] + pad))
	}
	return theta
}

// logProbabilities sets all the log p_j, and returns the likelihood's value and its noise.
func (c *Categorical) logProbabilities(theta, logP, work []float64) (value, noise float64) {
	logP[0] = 0
	copy(logP[1:], theta)
	top := floats.MaxIdx(logP)
	floats.AddConst(-logP[top], logP)
	kernel.Exp(work, logP)
	work[top] = 0
	floats.AddConst(-math.Log1p(floats.Sum(work)), logP)
	value = -floats.Dot(c.Counts, logP)
	return value, special.Eps * (2*float64(len(logP)+8) + linear.Largest(logP)) * value
}

// Evaluate implements Likelihood.
func (c *Categorical) Evaluate(_ *kernel.Runner, theta []float64) *Evaluation {
	d := len(theta)
	p, expected := make([]float64, d+1), make([]float64, d+1)
	at := &Evaluation{Gradient: make([]float64, d), GradientNoise: make([]float64, d)}
	at.Value, at.Noise = c.logProbabilities(theta, p, expected)
	at.CurvatureNoise = special.Eps * (float64(d+8) - 2*floats.Min(p))
	kernel.Exp(p, p)
	floats.ScaleTo(expected, c.N, p)
	for j := range theta {
		at.Gradient[j], at.GradientNoise[j] = expected[j+1]-c.Counts[j+1], at.CurvatureNoise*expected[j+1]+special.Eps*c.Counts[j+1]
	}
	at.Curvature = []linear.Squares{{Design: linear.Diagonal(d, 1), Weights: expected[1:]}, linear.Outer(-c.N, p[1:])}
	return at
}

// Least implements Likelihood.
func (c *Categorical) Least() *LogSum {
	sum := Exp{}.least(c.Counts, repeated(c.N, len(c.Counts)))
	sum.add(-c.N)
	return sum
}

// Metric is a curvature that does not depend on theta.
func (c *Categorical) Metric() linear.Squares {
	d := len(c.Counts) - 1
	return linear.Squares{Design: linear.Diagonal(d, 1), Weights: repeated(c.N, d)}
}

// Probe implements Likelihood.
func (c *Categorical) Probe(_ *kernel.Runner, points matrix.Block, out Probed, s *kernel.Scratch) {
	theta, logP, work := s.Floats(points.Cols), s.Floats(points.Cols+1), s.Floats(points.Cols+1)
	for k := range points.Rows {
		points.Row(k, theta)
		value, noise := c.logProbabilities(theta, logP, work)
		out.Value[k], out.Noise[k] = out.Value[k]+value, out.Noise[k]+noise
		for j := range out.Gradient.Cols {
			out.Gradient.Column(j)[k] += c.N*math.Exp(logP[j+1]) - c.Counts[j+1]
		}
	}
}

// Third implements Likelihood. With p1 <= p2 the least probabilities, a step of Fisher length rho spreads the log odds
// by at most w rho, w = sqrt(1/p1 + 1/p2). That bounds the change of every variance by e^(w rho), and keeps every
// probability above y = sigmoid(logit p1 - w rho), where the skewness is at most (1 - 2y)/sqrt(y (1 - y)).
func (c *Categorical) Third(run *kernel.Runner, theta []float64, f *linear.Factor) Third {
	logP := make([]float64, len(theta)+1)
	c.logProbabilities(theta, logP, make([]float64, len(logP)))
	slices.Sort(logP)
	p1, p2 := math.Exp(logP[0]), math.Exp(logP[1])
	w := math.Sqrt(1/p1 + 1/p2)
	return fromFisher(run, c, c.N, theta, f, func(rho float64, norm ThirdNorm) float64 {
		y := special.Sigmoid(math.Log(p1/(1-p1)) - w*rho)
		spread := w * math.Exp(w*rho)
		if norm == Lipschitz {
			spread = w * growth(w*rho)
		}
		return min(spread, selfConcordant((1-2*y)/math.Sqrt(y*(1-y)), rho, norm))
	})
}

// Lift returns a Poisson posterior in eta_j = alpha + theta_j, j = 0..d, of which the untilted p is the marginal in theta, up to the
// factor Gamma(N); the point that lies over theta; and the map from eta to theta.
func (c *Categorical) Lift(p Posterior, theta []float64) (lifted Posterior, eta []float64, down *linear.Sparse) {
	d := len(theta)
	eta, down = make([]float64, d+1), linear.NewSparse(d+1)
	c.logProbabilities(theta, eta, make([]float64, d+1))
	floats.AddConst(math.Log(c.N), eta)
	for j := range d {
		down.Append(linear.Entry{Col: 0, Value: -1}, linear.Entry{Col: j + 1, Value: 1})
	}
	lifted.Likelihood = newRidge(linear.Diagonal(d+1, 1), Exp{}, c.Counts, repeated(1, d+1), nil, eta)
	if p.Penalty != nil {
		lifted.Penalty = p.Penalty.through(down)
	}
	return lifted, eta, down
}
