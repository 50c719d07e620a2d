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
		row[j] = floats.Norm(points.Column(j), math.Inf(1))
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

// Merged returns the same likelihood with equal rows of a dense design added up, or nil if more than limit rows
// differ. It serves at most two columns.
func (r *Ridge) Merged(limit int) *Ridge {
	d := r.Design.Cols()
	places := map[[3]float64]int{}
	var rows [][]float64
	var y, m, offset []float64
	for i := range r.Y {
		var key [3]float64
		if r.Design.Row(i, key[:d]); r.Offset != nil {
			key[2] = r.Offset[i]
		}
		place, seen := places[key]
		if !seen {
			if place = len(rows); place == limit {
				return nil
			}
			places[key] = place
			rows, y, m, offset = append(rows, slices.Clone(key[:d])), append(y, 0), append(m, 0), append(offset, key[2])
		}
		y[place], m[place] = y[place]+r.Y[i], m[place]+r.M[i]
	}
	merged := newRidge(linear.Dense{Matrix: matrix.FromRows(rows)}, r.Term, y, m, offset, r.start)
	merged.Reach = r.Reach
	return merged
}
