package mode

// A small Newton decrement does not prove a mode: on separated data it goes to zero as well.
//
// Let mu_i be row i's fitted mean, w_i its weight, and t_i the change of its predictor under Newton's step. The numbers
// mu_i + w_i t_i have the same column sums as the outcomes. As w_i <= mu_i, and w_i <= trials - mu_i, they lie strictly
// inside their range if every |t_i| <= 1/2. Then no direction lets the likelihood rise for ever, and a mode exists.

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/linear"
	"laplaced/internal/engine/model"
	"laplaced/internal/engine/special"
)

// move bounds how far Newton's step would move a predictor whose row has any weight. Down the wall of an exponential the
// decrement can be tiny while this stays near 1.
func move(run *kernel.Runner, fit *Fit) float64 {
	step := fit.Step()
	switch l := fit.Posterior.Likelihood.(type) {
	case *model.Categorical:
		return floats.Norm(step, math.Inf(1))
	case *model.Ridge:
		if l.Term == (model.NegLog{}) {
			break
		}
		if crude := l.Swing(step); crude <= moveTolerance {
			return crude
		}
		moves := linear.Apply(run, l.Design, step)
		for i, curve := range l.Curves(run, fit.Theta) {
			if curve == 0 {
				moves[i] = 0
			}
		}
		return floats.Norm(moves, math.Inf(1))
	}
	return 0
}

// proved reports whether a mode is known to exist near a point, whatever the rounding errors. A prior guarantees one, and
// for all but regressions the counts have settled it.
func proved(run *kernel.Runner, m *model.Model, fit *Fit) bool {
	ridge := m.Regression()
	if ridge == nil {
		return true
	}
	holds := func(longest float64) bool { // the largest standard deviation of a predictor
		return m.Penalty != nil || longest*(fit.Decrement+fit.GradientError) <= 0.5
	}
	return (fit.GradientError <= 1e-5 && holds(ridge.Swing(fit.Factor.SD))) || holds(examineRows(run, ridge, fit))
}

// examineRows replaces two bounds that an outlier makes crude by their values row by row: it sharpens the fit's
// GradientError, and returns the largest standard deviation of a predictor whose row has any weight.
func examineRows(run *kernel.Runner, ridge *model.Ridge, fit *Fit) (longest float64) {
	x, noise := ridge.Design.(linear.Dense), make([]float64, fit.Dim())
	rows := ridge.Locate(run, fit.Theta, fit.Factor, noise, func(b int, _ model.Rows, sums []float64, s *kernel.Scratch) {
		_, slope, _ := ridge.Derivatives(b, fit.Theta, s)
		for j := range sums {
			for i, value := range x.Block(b).Column(j) {
				sums[j] += math.Abs(value * slope[i])
			}
		}
	})
	floats.ScaleTo(fit.Data.GradientNoise, special.Eps*(linear.Depth(x.Rows())+8), noise)
	fit.account(fit.Hessian())
	for i, sd := range rows.SD {
		if rows.Curve[i] > 0 {
			longest = max(longest, sd)
		}
	}
	return longest
}
