package model

import (
	"math"

	"laplaced/internal/engine/linear"
	"laplaced/internal/engine/special"
)

func init() {
	families["gamma"] = pairFamily{
		names: [2]string{"shape", "minus_rate"}, signs: [2]float64{1, -1}, observation: positive,
		psi: gammaPartition{}, statistic: func(y float64) (float64, float64) { return math.Log(y), y },
		start: func(meanLog, mean float64) ([]float64, float64) {
			gap := math.Log(mean) - meanLog
			shape := (3 - gap + math.Sqrt((gap-3)*(gap-3)+24*gap)) / (12 * gap) // Minka, "Estimating a Gamma distribution"
			return []float64{shape, -shape / mean}, gap / (8 * special.Eps * (1 + math.Abs(meanLog)))
		},
		inside: []float64{1, -1}, remedy: `{"type": "gaussian", "sd": 10}`,
		familiar: func(theta []float64, _ Coordinates) map[string]float64 {
			return map[string]float64{"shape": theta[0], "rate": -theta[1], "scale": -1 / theta[1], "mean": -theta[0] / theta[1]}
		},
	}
}

// gammaPartition is log Gamma(a) - a log(-b).
type gammaPartition struct{}

func (gammaPartition) value(a, b float64) (psi, size float64, gradient, gradientSize [2]float64) {
	logGamma, logRate, digamma := special.LogGamma(a), math.Log(-b), special.Digamma(a)
	return logGamma - a*logRate, 1 + math.Abs(logGamma) + math.Abs(a*logRate),
		[2]float64{digamma - logRate, -a / b}, [2]float64{1 + math.Abs(digamma) + math.Abs(logRate), -a / b}
}

func (gammaPartition) hessian(a, b float64) linear.Squares {
	return rows2([3]float64{special.TrigammaRest(a), 1, 0}, [3]float64{a, 1 / a, -1 / b})
}

// third: at shape a the skewness is at most sqrt(8 + 4/a), and over the ball the shape stays above a - rho/sqrt(J),
// J = trigamma(a) - 1/a.
func (gammaPartition) third(a, _ float64) Third {
	sd := 1 / math.Sqrt(special.TrigammaRest(a))
	return func(rho float64, norm ThirdNorm) float64 {
		return selfConcordant(math.Sqrt(8+4/max(0, a-rho*sd)), rho, norm)
	}
}
