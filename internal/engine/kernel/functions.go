package kernel

import "math"

// FunctionError bounds the relative error of exp, log, softplus and the sigmoid as computed here.
const FunctionError = 4 * 0x1p-52

// Logistic returns the binomial negative log-likelihood, and sets its first two derivatives in each eta.
func Logistic(eta, successes, failures, slope, curve []float64) (value float64) {
	for i, x := range eta {
		e := math.Exp(-math.Abs(x))
		p, q := 1/(1+e), e/(1+e)
		if x < 0 {
			p, q = q, p
		}
		l := math.Log1p(e)
		value += successes[i]*(l+max(-x, 0)) + failures[i]*(l+max(x, 0))
		slope[i], curve[i] = failures[i]*p-successes[i]*q, (successes[i]+failures[i])*p*q
	}
	return value
}

// Poisson returns the sum of weights exp(eta) - counts eta, and sets its first two derivatives in each eta.
func Poisson(eta, counts, weights, slope, curve []float64) (value float64) {
	for i, x := range eta {
		mean := 0.0
		if weights[i] != 0 {
			mean = weights[i] * math.Exp(x)
		}
		value += mean - counts[i]*x
		slope[i], curve[i] = mean-counts[i], mean
	}
	return value
}

// Exp sets dst to exp(src). Dst may be src.
func Exp(dst, src []float64) {
	for i, x := range src {
		dst[i] = math.Exp(x)
	}
}

// Log sets dst to log(src). Dst may be src.
func Log(dst, src []float64) {
	for i, x := range src {
		dst[i] = math.Log(x)
	}
}

// Softplus sets dst to log(1 + exp(src)). Dst may be src.
func Softplus(dst, src []float64) {
	for i, x := range src {
		dst[i] = max(x, 0) + math.Log1p(math.Exp(-math.Abs(x)))
	}
}
