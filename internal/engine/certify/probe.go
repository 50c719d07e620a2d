package certify

import (
	"math"

	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/mode"
	"laplaced/internal/engine/model"
	"laplaced/internal/matrix"
)

// probed is the true V at a block of points, in two parts: the likelihood, infinite outside the domain, and the form q.
type probed struct {
	fit        *mode.Fit
	grain      float64
	data, form model.Probed
}

// probe evaluates a likelihood equal to the fit's, and the fit's penalty. The results live in scratch memory.
func probe(run *kernel.Runner, fit *mode.Fit, l evaluator, points matrix.Block, gradients bool, s *kernel.Scratch) probed {
	results := func() model.Probed {
		out := model.Probed{Value: scratchBlock(s, points.Rows, 1).Column(0), Noise: scratchBlock(s, points.Rows, 1).Column(0)}
		if gradients {
			out.Gradient = scratchBlock(s, points.Rows, points.Cols)
		}
		return out
	}
	p := probed{fit: fit, grain: fit.Grain(), data: results()}
	l.Probe(run, points, p.data, s)
	if penalty := fit.Posterior.Penalty; penalty != nil {
		p.form = results()
		penalty.Probe(points, p.form, s)
	}
	if domain := fit.Posterior.Domain; domain != nil {
		distance := s.Floats(points.Rows)
		for wall, offset := range domain.Offset {
			clear(distance)
			domain.Walls.Across(wall, distance, points, nil)
			for i, t := range distance {
				if !(t+offset > 0) {
					p.data.Value[i] = inf
				}
			}
		}
	}
	return p
}

// rise is V at point i less V at the mean.
func (p probed) rise(i int) float64 {
	rise := p.data.Value[i] - p.fit.Data.Value
	if penalty := p.fit.Posterior.Penalty; penalty != nil {
		rise += penalty.Value(p.form.Value[i]) - penalty.Value(p.fit.Q)
	}
	return rise
}

// noise bounds the error of rise at a point that is radius deviations from the mean, its own rounding included.
func (p probed) noise(i int, radius float64) float64 {
	relative := 2*p.grain + p.fit.GradientError + p.fit.HessianError*(1+radius)
	return p.data.Noise[i] + 2*p.fit.Noise + relative*(1+radius+math.Abs(p.rise(i)))
}

// probeCost estimates the nanoseconds that a full block of points takes.
func probeCost(l evaluator, d int) float64 {
	return matrix.BlockRows * (float64(l.Rows())*(2+float64(min(d, 200))/10) + 20)
}

// scratchBlock returns zeros.
func scratchBlock(s *kernel.Scratch, rows, cols int) matrix.Block {
	stride := rows | 8
	data := s.Floats(stride * cols)
	clear(data)
	return matrix.Block{Data: data, Rows: rows, Cols: cols, Stride: stride}
}
