package kernel

import (
	"math"

	"laplaced/internal/matrix"
)

// Path names the kernels in use: "avx512", "avx2" or "go".
func Path() string { return "go" }

func add(dst, src []float64) {
	for i, v := range src {
		dst[i] += v
	}
}

// Predict adds X beta to eta.
func Predict(eta []float64, x matrix.Block, beta []float64) {
	for j := range x.Cols {
		for i, v := range x.Column(j) {
			eta[i] += v * beta[j]
		}
	}
}

// Gather adds X' r to g.
func Gather(g []float64, x matrix.Block, r []float64) {
	for j := range x.Cols {
		sum := 0.0
		for i, v := range x.Column(j) {
			sum += v * r[i]
		}
		g[j] += sum
	}
}

// Gram adds X' diag(w) X to the lower triangle of h. It may also change the upper.
func Gram(h []float64, x matrix.Block, w []float64, s *Scratch) {
	defer func(used int) { s.used = used }(s.used)
	weighted := s.Floats(x.Rows)
	for j := range x.Cols {
		for i, v := range x.Column(j) {
			weighted[i] = v * w[i]
		}
		left := x
		left.Cols = j + 1
		Gather(h[j*x.Cols:], left, weighted)
	}
}

// SquaredNorms sets dst[i] to |lower x_i|^2. The upper part of lower must be zero.
func SquaredNorms(dst []float64, x matrix.Block, lower []float64) {
	for i := range x.Rows {
		dst[i] = 0
		for j := range x.Cols {
			sum := 0.0
			for k := range j + 1 {
				sum += lower[j*x.Cols+k] * x.Data[k*x.Stride+i]
			}
			dst[i] += sum * sum
		}
	}
}

// Transform sets row i of dst to lower x_i. The upper part of lower must be zero, and dst must not overlap x.
func Transform(dst, x matrix.Block, lower []float64) {
	for j := range x.Cols {
		left := x
		left.Cols = j + 1
		clear(dst.Column(j))
		Predict(dst.Column(j), left, lower[j*x.Cols:])
	}
}

// Shift subtracts c from column and returns the largest magnitude left.
func Shift(column []float64, c float64) (maxAbs float64) {
	for i := range column {
		column[i] -= c
		maxAbs = max(maxAbs, math.Abs(column[i]))
	}
	return maxAbs
}
