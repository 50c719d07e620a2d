package model

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/special"
)

// Softplus is the binomial term in log odds, Y log(1 + e^-t) + M log(1 + e^t), for Y successes and M failures.
type Softplus struct{}

func (Softplus) evaluate(eta, y, m, slope, curve []float64) float64 {
	return kernel.Logistic(eta, y, m, slope, curve)
}

func (Softplus) probe(y, m float64, eta, value, slope, work []float64) {
	clear(slope)
	for _, side := range [2]struct{ count, sign float64 }{{m, 1}, {y, -1}} {
		if side.sign < 0 && y > 0 {
			floats.Scale(-1, eta)
		}
		if side.count == 0 {
			continue
		}
		kernel.Softplus(work, eta)
		floats.AddScaled(value, side.count, work)
		if slope != nil {
			kernel.Exp(work, floats.SubTo(work, eta, work))
			floats.AddScaled(slope, side.sign*side.count, work)
		}
	}
}

func (Softplus) least(y, m []float64) *LogSum {
	sum := &LogSum{}
	for i := range y {
		if y[i] > 0 && m[i] > 0 {
			sum.add(y[i]*math.Log1p(m[i]/y[i]), m[i]*math.Log1p(y[i]/m[i]))
		}
	}
	return sum
}

func (Softplus) locate(rows Rows) { kernel.Sigmoids(rows.Eta, rows.Y, rows.M, rows.Small, rows.Curve) }

// The third derivative of softplus is greatest, at 1/(6 sqrt 3), where |t| = log(2 + sqrt 3), and never exceeds the second.
var (
	// SoftplusThird is the largest magnitude of the third derivative of log(1 + e^t).
	SoftplusThird = 1 / (6 * math.Sqrt(3))
	softplusPeak  = math.Log(2 + math.Sqrt(3))
)

func (Softplus) third(rows Rows, radius float64, norm ThirdNorm, c []float64) {
	at := func(t float64) float64 {
		p := special.Sigmoid(-math.Abs(t))
		return p * (1 - p) * (1 - 2*p)
	}
	for i, eta := range rows.Eta {
		t, reach := math.Abs(eta), radius*rows.SD[i]
		if c[i] = SoftplusThird; math.Abs(t-softplusPeak) > reach {
			c[i] = max(at(t-reach), at(t+reach))
		}
		if c[i] *= rows.Y[i] + rows.M[i]; norm == Lipschitz && rows.Curve[i] > 0 {
			c[i] = min(c[i], rows.Curve[i]*growth(reach))
		}
	}
}
