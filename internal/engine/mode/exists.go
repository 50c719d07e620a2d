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

// settled reports whether a point with a small decrement is the mode: Newton's step would leave every weight as it is
// and, unless a prior guarantees a mode, would prove one whatever the rounding errors.
func settled(run *kernel.Runner, fit *Fit, stalled bool) bool {
	holds := func(longest float64) bool { // the largest standard deviation of a predictor
		return (stalled || longest*fit.Decrement <= 1e-4) &&
			(fit.Posterior.Penalty != nil || longest*(fit.Decrement+fit.GradientError) <= 0.5)
	}
	switch l := fit.Posterior.Likelihood.(type) {
	case *model.Categorical: // whose existence, like that of independent arms, the counts have settled
		return stalled || floats.Max(fit.Factor.SD)*fit.Decrement <= 1e-4
	case *model.Ridge:
		longest := l.Swing(fit.Factor.SD)
		if l.Reach == nil {
			return stalled || l.Term == (model.NegLog{}) || longest*fit.Decrement <= 1e-4
		}
		return (fit.GradientError <= 1e-5 && holds(longest)) || holds(examineRows(run, l, fit))
	}
	return true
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
