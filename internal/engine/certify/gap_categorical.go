package certify

// The categorical family. (1 + sum e^theta_j)^-n is the integral over alpha of exp(n alpha - e^alpha (1 + sum e^theta_j))
// over Gamma(n). So the posterior and its Gaussian are the marginals of a Poisson ridge posterior and of that one's
// Gaussian, whose distance bounds theirs. The marginal's u is the joint's less Binet's B(n), and by Jensen's inequality
// on the logarithm its E R is at most n log sum_j p_j exp((s_j^2 - sum_l p_l s_l^2)/2).

import (
	"math"

	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/linear"
	"laplaced/internal/engine/mode"
	"laplaced/internal/engine/model"
	"laplaced/internal/engine/special"
)

type lift struct {
	n    float64
	down *linear.Sparse // from the joint's coordinates to theta
}

func liftedGap(run *kernel.Runner, fit *mode.Fit, c *model.Categorical) *gap {
	posterior, eta, down := c.Lift(fit.Posterior, fit.Theta)
	joint := mode.At(run, posterior.At(run, eta))
	if joint == nil {
		return nil
	}
	// Rounding eta moves the joint's mean off the fit's.
	joint.GradientError += 4*joint.Grain() + fit.GradientError
	joint.HessianError += fit.HessianError
	g := newGap(run, joint)
	g.lift = &lift{c.N, down}
	return g
}

// marginalShift takes a bound on the gap's u to one on the fit's own.
func (g *gap) marginalShift() float64 {
	if g.lift == nil {
		return 0
	}
	return -binetBelow(1 / g.lift.n)
}

// marginalMean is the marginal's A.
func (g *gap) marginalMean() float64 {
	n, average, sum := g.lift.n, 0.0, 0.0
	for j, w := range g.rows.Curve {
		average += w / n * g.rows.SD[j] * g.rows.SD[j]
	}
	size := 0.0
	for j, sd := range g.rows.SD {
		x := (sd*sd - average) / 2
		term := g.rows.Curve[j] * expRest(x)
		if x > 1 { // without the weight, which may have underflowed
			term = math.Exp(g.rows.Eta[j]+x) - g.rows.Curve[j]*(1+x)
		}
		sum, size = sum+term, size+(term+g.rows.Curve[j]*math.Abs(x))*(sd*sd+average)+term
	}
	return least(inf, n*math.Log1p(sum/n)+4*(g.fit.HessianError+special.Eps)*size)
}

// marginal takes the joint's bounds to the marginal's.
func (g *gap) marginal(joint Bounds) Bounds {
	mean, upper := g.marginalMean(), joint.Upper+g.marginalShift()
	joint.Lower -= binetAbove(1 / g.lift.n)
	joint.Upper = upper
	joint.meet(Bounds{TV: fromKL(mean + upper), KL: mean + upper, Reverse: inf, Lower: -mean, Upper: upper})
	return joint
}
