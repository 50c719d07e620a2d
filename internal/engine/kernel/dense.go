package kernel

import "math"

// Square matrices are row-major, so their rows are the columns that dots takes, and all but O(d^2) of the work is there.

const (
	smallOrder = 12 // up to this order, scalar loops are the quickest
	bandRows   = 32 // the rows in one task
)

// Cholesky overwrites a, of which it reads the lower triangle, with L such that L L' = a. The upper part becomes zero.
// It reports false at a pivot that is not positive and finite.
func Cholesky(r *Runner, a []float64, d int) (ok bool) {
	if d <= smallOrder {
		return factorCorner(first(a, d*d), d, 0, d)
	}
	_ = a[d*d-1]
	for band := range bands(d) {
		from, to := bandEdges(d, band)
		for j, next := from, 0; j < to; j = next {
			next = panelEnd(d, j)
			if j > 0 {
				dots(a[j*d+j:], d, a[j*d:], d, a[j*d:], d, next-j, j, -1, stay(a))
			}
			if !factorCorner(a, d, j, next) {
				return false
			}
			solveRows(a[next*d:to*d], a, d, 0, j, next)
		}
		r.Each(divideUp(d-to, bandRows), bandCost(bandRows*to), func(block int, _ *Scratch) {
			top := to + block*bandRows
			solveRows(a[top*d:min(d, top+bandRows)*d], a, d, 0, from, to)
		})
	}
	return true
}

// The odd columns come first, where the dot products are empty: every later panel is whole.

func panelEnd(d, j int) int { return j + (d-j-1)%panelCols + 1 }

func bands(d int) int { return divideUp(d, bandRows) }

func bandEdges(d, band int) (from, to int) {
	to = d - (bands(d)-1-band)*bandRows
	return max(0, to-bandRows), to
}

// bandCost estimates the nanoseconds for so many multiply-adds in each row of a band.
func bandCost(products int) float64 { return float64(bandRows*products) / 25 }

// factorCorner factors the diagonal block from:to, from which the earlier columns' share has been taken.
func factorCorner(a []float64, d, from, to int) bool {
	for j := from; j < to; j++ {
		row := a[j*d+from : j*d+j]
		pivot := a[j*d+j] - dot(row, row)
		if !(pivot > 0 && pivot <= math.MaxFloat64) {
			return false
		}
		pivot = math.Sqrt(pivot)
		a[j*d+j] = pivot
		clear(a[j*d+j+1 : (j+1)*d])
		for i := j + 1; i < to; i++ {
			a[i*d+j] = (a[i*d+j] - dot(a[i*d+from:], row)) / pivot
		}
	}
	return true
}

// solveRows carries the forward substitution lower y = b through entries from:to, in place, for each row of y.
// The entries before from are already solved, and those before start are zero.
func solveRows(y, lower []float64, d, start, from, to int) {
	for j, next := from, 0; j < to && len(y) > 0; j = next {
		next = panelEnd(d, j)
		if next-j < panelCols {
			substitute(y, lower, d, next)
			continue
		}
		dots(y[j:], d, lower[j*d+start:], d, y[start:], d, len(y)/d, j-start, -1, stay(y))
		l0, l1, l2, l3 := four(lower[j*d+j:], d, panelCols)
		r0, r1, r2, r3 := 1/l0[0], 1/l1[1], 1/l2[2], 1/l3[3]
		for i := j; i < len(y); i += d {
			v := y[i : i+panelCols]
			y0 := v[0] * r0
			y1 := (v[1] - l1[0]*y0) * r1
			y2 := (v[2] - l2[0]*y0 - l2[1]*y1) * r2
			v[0], v[1], v[2], v[3] = y0, y1, y2, (v[3]-l3[0]*y0-l3[1]*y1-l3[2]*y2)*r3
		}
	}
}

// substitute solves the first n entries of lower y = b, in place, for each row of y.
func substitute(y, lower []float64, d, n int) {
	for j := range n {
		row := lower[j*d : j*d+j]
		for i := 0; i < len(y); i += d {
			y[i+j] = (y[i+j] - dot(y[i:], row)) / lower[j*d+j]
		}
	}
}

// InvertLower sets dst to the inverse of lower, with a zero upper part. They must not overlap.
func InvertLower(r *Runner, dst, lower []float64, d int) {
	dst, lower = first(dst, d*d), first(lower, d*d)
	if d <= smallOrder {
		clear(dst)
		for i := range d {
			pivot := lower[i*d+i]
			for j := range i {
				dst[i*d+j] = -columnDot(lower[i*d+j:], 1, dst[j*d+j:], d, i-j) / pivot
			}
			dst[i*d+i] = 1 / pivot
		}
		return
	}
	// Column j solves lower y = e_j. A band of columns is solved as rows, then copied across.
	r.Each(bands(d), bandCost(d*d/6), func(band int, s *Scratch) {
		from, to := bandEdges(d, band)
		y := s.Floats((to - from) * d)
		clear(y)
		for j := from; j < to; j++ {
			y[(j-from)*d+j] = 1
		}
		solveRows(y, lower, d, from, from, d)
		transpose(dst[from*d+from:], y[from:], d, to-from, d-from)
		for j := from; j < to; j++ {
			clear(dst[j*d+j+1 : (j+1)*d])
		}
	})
}

// columnDot returns the dot product of n entries of a and b, each taken at its own stride.
func columnDot(a []float64, aStride int, b []float64, bStride, n int) (sum float64) {
	for k := range n {
		sum += a[k*aStride] * b[k*bStride]
	}
	return sum
}

// transpose copies entry (i, j) of a few rows of src to entry (j, i) of dst. Both have stride d.
func transpose(dst, src []float64, d, rows, cols int) {
	i := 0
	for ; i+4 <= rows; i += 4 {
		r0, r1, r2, r3 := four(src[i*d:], d, cols)
		for j := range r0 {
			out := dst[j*d+i:][:4]
			out[0], out[1], out[2], out[3] = r0[j], r1[j], r2[j], r3[j]
		}
	}
	for ; i < rows; i++ {
		for j, v := range src[i*d:][:cols] {
			dst[j*d+i] = v
		}
	}
}

// LowerGram sets dst to lower' lower, exactly symmetric. The upper part of lower must be zero, and they must not overlap.
func LowerGram(r *Runner, dst, lower []float64, d int) {
	dst, lower = first(dst, d*d), first(lower, d*d)
	if d <= smallOrder {
		gramCorner(dst, lower, d, 0)
		return
	}
	store := stores.take()
	upper := store.Floats(d * d) // left of each band's diagonal block, it is neither written nor read
	r.Each(bands(d), float64(bandRows*d)/4, func(band int, _ *Scratch) {
		from, to := band*bandRows, min(d, (band+1)*bandRows)
		transpose(upper[from:], lower[from*d:], d, to-from, to)
	})
	whole := d - d%panelCols
	r.Each(bands(d), bandCost(d*d/6), func(band int, _ *Scratch) {
		from, to := band*bandRows, min(d, (band+1)*bandRows)
		for i := from; i < to; i++ {
			clear(dst[i*d:][:to])
		}
		for j := 0; j < min(to, whole); j += panelCols {
			top := max(from, j)
			dots(dst[top*d+j:], d, upper[j*d+top:], d, upper[top*d+top:], d, to-top, d-top, 1, stay(dst))
		}
		transpose(dst[from:], dst[from*d:], d, to-from, from)
		for i := from; i < to; i++ {
			for j := from; j < i; j++ {
				dst[j*d+i] = dst[i*d+j]
			}
		}
	})
	gramCorner(dst, lower, d, whole)
	stores.Put(store)
}

// gramCorner sets the entries of lower' lower whose row and column are both at least from.
func gramCorner(dst, lower []float64, d, from int) {
	for i := from; i < d; i++ {
		for j := from; j <= i; j++ {
			sum := columnDot(lower[i*d+i:], d, lower[i*d+j:], d, d-i)
			dst[i*d+j], dst[j*d+i] = sum, sum
		}
	}
}
