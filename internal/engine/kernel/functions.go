package kernel

// FunctionError bounds the relative error of exp, log, softplus and the sigmoid as computed here, on every path, for
// results above 1e-300 in magnitude. Smaller ones are off by less than 1e-315. docs/kernels.md derives it.
const FunctionError = 4 * 0x1p-52

// Logistic returns the sum of successes softplus(-eta) + failures softplus(eta), and sets slope and curve to its first
// two derivatives in each eta.
func Logistic(eta, successes, failures, slope, curve []float64) (value float64) {
	n := len(eta)
	return logistic(eta, first(successes, n), first(failures, n), first(slope, n), first(curve, n))
}

// Sigmoids sets small to the sigmoid of -|eta|, and curve as Logistic does.
func Sigmoids(eta, successes, failures, small, curve []float64) {
	n := len(eta)
	sigmoids(eta, first(successes, n), first(failures, n), first(small, n), first(curve, n))
}

// Poisson returns the sum of weights exp(eta) - counts eta, and sets slope and curve to its first two derivatives in
// each eta. Overflow gives +Inf, but a row of weight 0 has curve 0 whatever its eta.
func Poisson(eta, counts, weights, slope, curve []float64) (value float64) {
	n := len(eta)
	return poisson(eta, first(counts, n), first(weights, n), first(slope, n), first(curve, n))
}

// Exp sets dst to exp(src). Dst may be src.
func Exp(dst, src []float64) { exp(first(dst, len(src)), src) }

// Log sets dst to log(src). Dst may be src.
func Log(dst, src []float64) { log(first(dst, len(src)), src) }

// Softplus sets dst to log(1 + exp(src)). Dst may be src.
func Softplus(dst, src []float64) { softplus(first(dst, len(src)), src) }

// Sqrt sets dst to the correctly rounded square root of src. Dst may be src.
func Sqrt(dst, src []float64) { sqrt(first(dst, len(src)), src) }
