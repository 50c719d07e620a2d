package model

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"laplaced/internal/engine/kernel"
)

// Exp is the Poisson term in log rate, M e^t - Y t.
type Exp struct{}

func (Exp) evaluate(eta, y, m, slope, curve []float64) float64 {
	return kernel.Poisson(eta, y, m, slope, curve)
}

func (Exp) probe(y, m float64, eta, value, slope, work []float64) {
	floats.AddScaled(value, -y, eta)
	fill(slope, -y)
	if m == 0 {
		return
	}
	kernel.Exp(work, eta)
	floats.AddScaled(value, m, work)
	if slope != nil {
		floats.AddScaled(slope, m, work)
	}
}

func (Exp) least(y, m []float64) *LogSum {
	sum := &LogSum{}
	for i := range y {
		if y[i] > 0 {
			sum.add(y[i], y[i]*math.Log(m[i]/y[i]))
		}
	}
	return sum
}

func (Exp) locate(rows Rows) {
	kernel.Exp(rows.Curve, rows.Eta)
	for i, m := range rows.M {
		if rows.Curve[i] *= m; m == 0 {
			rows.Curve[i] = 0
		}
	}
}

func (Exp) third(rows Rows, radius float64, norm ThirdNorm, c []float64) {
	for i, m := range rows.M {
		reach := radius * rows.SD[i]
		switch {
		case m == 0:
			c[i] = 0
		case norm == Lipschitz && rows.Curve[i] > 0:
			c[i] = rows.Curve[i] * growth(reach)
		default:
			c[i] = m * math.Exp(rows.Eta[i]+reach)
		}
	}
}

// growth is (e^x - 1)/x.
func growth(x float64) float64 {
	if x == 0 {
		return 1
	}
	return math.Expm1(x) / x
}
