package linear

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// EigenRange returns the least and greatest eigenvalue of a positive semidefinite matrix, or 0 and +Inf if it cannot.
func EigenRange(a *mat.SymDense) (low, high float64) {
	d, trace := a.SymmetricDim(), a.Trace()
	switch {
	case !(trace <= math.MaxFloat64):
		return 0, math.Inf(1)
	case d <= 2:
		mean := (a.At(0, 0) + a.At(d-1, d-1)) / 2
		half := math.Hypot(a.At(0, 0)-mean, float64(d-1)*a.At(0, d-1))
		return mean - half, mean + half
	case trace < 1e-100:
		return 0, trace
	}
	// gonum panics where it has to rescale a very large or very small block, so none is left.
	const lift = 1e-30
	scaled := mat.NewSymDense(d, nil)
	scaled.ScaleSym(1/trace, a)
	for j := range d {
		scaled.SetSym(j, j, scaled.At(j, j)+lift)
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(scaled, false) {
		return 0, math.Inf(1)
	}
	return trace * (eigen.RawValues()[0] - lift), trace * eigen.RawValues()[d-1]
}
