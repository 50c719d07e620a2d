package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/linear"
	"laplaced/internal/engine/special"
	"laplaced/internal/matrix"
)

// Probe implements Likelihood, one vector lane to a point.
func (r *Ridge) Probe(run *kernel.Runner, points matrix.Block, out Probed, s *kernel.Scratch) {
	eta, work, row := s.Floats(points.Rows), s.Floats(points.Rows), s.Floats(points.Cols)
	var slope []float64
	if out.Gradient.Cols > 0 {
		slope = s.Floats(points.Rows)
	}
	for i, y := range r.Y {
		if i%matrix.BlockRows == 0 {
			run.Check()
		}
		if clear(eta); r.Offset != nil {
			fill(eta, r.Offset[i])
		}
		r.Design.Across(i, eta, points, row)
		r.Term.probe(y, r.M[i], eta, out.Value, slope, work)
		if slope != nil {
			r.Design.Row(i, row)
			for j, x := range row {
				floats.AddScaled(out.Gradient.Column(j), x, slope)
			}
		}
	}
	for j := range row {
		row[j] = linear.Largest(points.Column(j))
	}
	// The noise is linear in |value|, given that the |phi'| sum to at most |value| + sum Y (2 + swing).
	swing, depth := r.Swing(row)+r.maxOffset, float64(r.Rows()+8)
	base := r.noise(0, r.totalY*(2+swing), swing, depth)
	rate := special.Eps * (depth + float64(len(r.Reach)+2)*swing)
	if r.Term == (Softplus{}) { // whose |phi'| is at most its value
		base = 0
	}
	for k, value := range out.Value {
		out.Noise[k] += base + rate*math.Abs(value)
	}
}

// Subset returns the likelihood of some rows of a dense design.
func (r *Ridge) Subset(rows []int) *Ridge {
	y, m := make([]float64, len(rows)), make([]float64, len(rows))
	for k, i := range rows {
		y[k], m[k] = r.Y[i], r.M[i]
	}
	return r.withRows(rows, y, m)
}

// Merged returns the same likelihood with the equal rows of a dense design added up, or nil if more than limit rows
// differ. It serves at most two columns.
func (r *Ridge) Merged(limit int) *Ridge {
	var keys [][3]float64
	var rows []int
	var sums [][2]compensated
	x := r.Design.(linear.Dense)
	for b := range x.Blocks() {
		block := x.Block(b)
		for k := range block.Rows {
			var key [3]float64
			i := b*matrix.BlockRows + k
			if block.Row(k, key[:]); r.Offset != nil {
				key[2] = r.Offset[i]
			}
			place := slices.Index(keys, key)
			if place < 0 {
				if place = len(keys); place == limit {
					return nil
				}
				keys, rows, sums = append(keys, key), append(rows, i), append(sums, [2]compensated{})
			}
			sums[place][0].add(r.Y[i])
			sums[place][1].add(r.M[i])
		}
	}
	y, m := make([]float64, len(rows)), make([]float64, len(rows))
	for k, sum := range sums {
		y[k], m[k] = sum[0].value(), sum[1].value()
	}
	return r.withRows(rows, y, m)
}

func (r *Ridge) withRows(rows []int, y, m []float64) *Ridge {
	x, row := matrix.New(len(rows), r.Design.Cols()), make([]float64, r.Design.Cols())
	var offset []float64
	for k, i := range rows {
		r.Design.Row(i, row)
		if x.SetRow(k, row); r.Offset != nil {
			offset = append(offset, r.Offset[i])
		}
	}
	part := newRidge(linear.Dense{Matrix: x}, r.Term, y, m, offset, r.start)
	part.Reach, part.maxOffset = r.Reach, r.maxOffset
	return part
}
