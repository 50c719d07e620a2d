package model

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"laplaced/internal/engine/kernel"
)

// NegLog is the term of a rate or a probability t > 0, Y t - M log t. Where M = 0 it is finite for every t, and only the
// posterior's Domain keeps t positive.
type NegLog struct{}

func (NegLog) evaluate(eta, y, m, slope, curve []float64) float64 {
	value := 0.0
	for i, t := range eta {
		value, slope[i], curve[i] = value+y[i]*t, y[i], 0
		if m[i] == 0 {
			continue
		}
		if !(t > 0) {
			return math.Inf(1)
		}
		value, slope[i], curve[i] = value-m[i]*math.Log(t), y[i]-m[i]/t, m[i]/t/t
	}
	return value
}

func (NegLog) probe(y, m float64, eta, value, slope, work []float64) {
	floats.AddScaled(value, y, eta)
	fill(slope, y)
	if m == 0 {
		return
	}
	kernel.Log(work, eta)
	floats.AddScaled(value, -m, work)
	for k := range slope {
		slope[k] -= m / eta[k]
	}
}

// least is over t > 0, where the term is Exp's in log t with Y and M swapped.
func (NegLog) least(y, m []float64) *LogSum { return Exp{}.least(m, y) }

func (NegLog) locate(rows Rows) {
	for i, t := range rows.Eta {
		if rows.Curve[i] = 0; rows.M[i] > 0 {
			rows.Curve[i] = rows.M[i] / t / t
		}
	}
}

func (NegLog) third(rows Rows, radius float64, norm ThirdNorm, c []float64) {
	for i, t := range rows.Eta {
		x := radius * rows.SD[i] / t
		switch {
		case rows.M[i] == 0:
			c[i] = 0
		case x >= 1:
			c[i] = math.Inf(1)
		case norm == Lipschitz:
			c[i] = rows.Curve[i] * (2 - x) / (t * (1 - x) * (1 - x))
		default:
			c[i] = 2 * rows.Curve[i] / (t * (1 - x) * (1 - x) * (1 - x))
		}
	}
}
