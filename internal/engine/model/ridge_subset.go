package model

import (
	"encoding/binary"
	"math"

	"laplaced/internal/engine/linear"
	"laplaced/internal/matrix"
)

// Subset returns the likelihood of some rows of a dense design.
func (r *Ridge) Subset(rows []int) *Ridge {
	y, m := make([]float64, len(rows)), make([]float64, len(rows))
	for k, i := range rows {
		y[k], m[k] = r.Y[i], r.M[i]
	}
	return r.withRows(rows, y, m)
}

// Merged returns the same likelihood with the equal rows of a dense design added up, or nil if more than limit rows
// differ.
func (r *Ridge) Merged(limit int) *Ridge {
	places, key := map[string]int{}, []byte(nil)
	var rows []int
	var sums [][2]compensated
	x := r.Design.(linear.Dense)
	for b := range x.Blocks() {
		block := x.Block(b)
		for k := range block.Rows {
			i := b*matrix.BlockRows + k
			if key = key[:0]; r.Offset != nil {
				key = binary.LittleEndian.AppendUint64(key, math.Float64bits(r.Offset[i]))
			}
			for j := range block.Cols {
				key = binary.LittleEndian.AppendUint64(key, math.Float64bits(block.Data[j*block.Stride+k]))
			}
			place, seen := places[string(key)]
			if !seen {
				if place = len(rows); place == limit {
					return nil
				}
				places[string(key)], rows, sums = place, append(rows, i), append(sums, [2]compensated{})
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
	var offset []float64
	for k := 0; k < len(rows) && r.Offset != nil; k++ {
		offset = append(offset, r.Offset[rows[k]])
	}
	part := newRidge(linear.Dense{Matrix: r.Design.(linear.Dense).Select(rows)}, r.Term, y, m, offset, r.start)
	part.Reach, part.maxOffset = r.Reach, r.maxOffset
	return part
}
