package kernel

import "math"

// Cholesky overwrites a, of which it reads the lower triangle, with L such that L L' = a. The upper part becomes zero.
// It reports false at a pivot that is not positive and finite.
func Cholesky(r *Runner, a []float64, d int) (ok bool) {
	for i := range d {
		row := a[i*d:][:d]
		for j := range i + 1 {
			sum := row[j]
			for k, v := range a[j*d:][:j] {
				sum -= v * row[k]
			}
			if j < i {
				row[j] = sum / a[j*d+j]
			} else if sum > 0 && sum <= math.MaxFloat64 {
				row[j] = math.Sqrt(sum)
			} else {
				return false
			}
		}
		clear(row[i+1:])
	}
	return true
}

// InvertLower sets dst to the inverse of lower, with a zero upper part. They must not overlap.
func InvertLower(r *Runner, dst, lower []float64, d int) {
	clear(dst[:d*d])
	for i := range d {
		row := dst[i*d:][:i+1]
		row[i] = 1
		for k, c := range lower[i*d:][:i] {
			for j, v := range dst[k*d:][:k+1] {
				row[j] -= c * v
			}
		}
		for j := range row {
			row[j] /= lower[i*d+i]
		}
	}
}

// LowerGram sets dst to lower' lower, exactly symmetric. They must not overlap.
func LowerGram(r *Runner, dst, lower []float64, d int) {
	for i := range d {
		for j := range i + 1 {
			sum := 0.0
			for k := i; k < d; k++ {
				sum += lower[k*d+i] * lower[k*d+j]
			}
			dst[i*d+j], dst[j*d+i] = sum, sum
		}
	}
}
