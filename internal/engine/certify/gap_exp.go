package certify

// The Poisson term's integrals. E r = w (e^(s^2/2) - 1 - s^2/2). With F(x) = (1+x) log(1+x) - x and Binet's function B,
// the Gamma integral in U is w F(-k) + h (B((1-k)/s^2) - log(1-k)/2).

import (
	"math"

	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/model"
	"laplaced/internal/engine/special"
)

type logGammaIntegrals struct{}

func (logGammaIntegrals) skew(_ model.Rows, skew []float64) {
	for i := range skew {
		skew[i] = 1
	}
}

func (logGammaIntegrals) mean(rows block, _ *kernel.Scratch) (sum tally) {
	for i, sd := range rows.SD {
		w, x := rows.Curve[i], rows.shrink*sd*sd/2
		term := 0.0
		if x <= 1 {
			term = w * expRest(x)
		} else if rows.M[i] > 0 { // without w, which may have underflowed
			term = rows.M[i]*math.Exp(rows.Eta[i]+x) - w*(1+x)
		}
		sum.value, sum.size = sum.value+term, sum.size+term*(2+x)
	}
	return sum
}

// expRest is e^x - 1 - x, or just above.
func expRest(x float64) float64 {
	if math.Abs(x) > 0.05 {
		return math.Expm1(x) - x
	}
	return x * x * (1./2 + x*(1./6+x*(1./24+x*(1./120+x*(1./700)))))
}

func (logGammaIntegrals) upper(rows block, k []float64, s *kernel.Scratch) (sum tally) {
	logs := s.Floats(len(k))
	for i, tilt := range k {
		logs[i] = 1 - tilt
	}
	kernel.Log(logs, logs)
	for i, tilt := range k {
		w, x1, sd := rows.Curve[i], 1-tilt, rows.SD[i]
		if w < negligible {
			continue
		}
		if !(x1 > margin+rows.doubt*sd) {
			return tally{value: inf}
		}
		v, inverse := rows.shrink*sd*sd, 1/x1
		h, entropy, binet := w*v, w*(x1*logs[i]-(x1-1)), binetAbove(v*inverse)
		sum.value += entropy + h*(binet-logs[i]/2)
		sum.size += entropy + h*(binet+math.Abs(logs[i]))
		sum.floor += w*math.Abs(tilt) + h
		sum.slope += w * sd * (math.Abs(tilt) + v) * (1 + inverse)
	}
	return sum
}

func (logGammaIntegrals) limits(model.Rows, int) (low, high float64) { return -inf, 1 }

func (logGammaIntegrals) moments(rows model.Rows, i int, k float64) (mean, variance float64) {
	v := rows.SD[i] * rows.SD[i]
	return math.Log1p(-k) + special.DigammaRest((1-k)/v), special.Trigamma((1-k)/v) / v
}
