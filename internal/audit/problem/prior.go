package problem

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// prior draws any prior that suits the model: strong or vague, correlated, and centred on the data, on zero or far off.
func (d Dice) prior(m draft) Prior {
	p, k := Prior{Type: pick(d, append(m.priors, "flat", "gaussian", "student_t")...)}, len(m.place)
	switch p.Type {
	case "dirichlet":
		if m.Type == Family {
			k++
		}
		p.Alpha = d.pseudoCounts(k)
	case "beta":
		p.Alpha, p.Beta = d.pseudoCounts(k), d.pseudoCounts(k)
	case "gamma":
		p.Shape, p.Rate = d.pseudoCounts(k), d.pseudoCounts(k)
	case "gaussian", "student_t":
		width, conflict := pick(d, 1, 2.5, d.decades(-1, 1), d.decades(-4, 0), d.decades(0, 4)), pick(d, 0., 1, 1, 3, 10)
		scales := fill(k, func(j int) float64 { return short(width * m.unit[j] * pick(d, 1, d.decades(-1, 1))) })
		if p.Mean = make([]float64, k); d.chance(0.65) {
			p.Mean = fill(k, func(j int) float64 { return short(m.place[j] + d.normal(conflict*m.unit[j])) })
		}
		d.spread(&p, scales)
	}
	return p
}

// spread gives a Gaussian or t prior its scales, in any of the forms that it takes.
func (d Dice) spread(p *Prior, scales []float64) {
	switch correlated := d.chance(0.35); {
	case p.Type == "student_t":
		p.DF = pick(d, 1, 1, 3, 7, d.decades(-1, 2), d.decades(-6, 0), d.decades(2, 12))
		if p.Scale = scales; correlated {
			p.Scale, p.ScaleMatrix = nil, d.correlated(scales)
		}
	case !correlated:
		p.SD = scales
	case d.chance(0.5):
		p.Covariance = d.correlated(scales)
	default:
		p.Precision = d.correlated(floats.DivTo(scales, ones(len(scales)), scales))
	}
}

// correlated draws a positive definite matrix of one factor, with correlations up to 1 - 1e-6.
func (d Dice) correlated(scales []float64) [][]float64 {
	k, gap := len(scales), d.decades(pick(d, -1., -1, -6), 0)
	loadings := fill(k, func(j int) float64 { return pick(d, 1, -1, d.Float64()) * math.Sqrt(1-gap) * scales[j] })
	return fill(k, func(i int) []float64 {
		row := floats.ScaleTo(make([]float64, k), loadings[i], loadings)
		row[i] = scales[i] * scales[i]
		return row
	})
}

func (d Dice) pseudoCounts(k int) []float64 {
	draw := func() float64 {
		return pick(d, 0.5, 1, 2, 1+d.decades(-4, 0), d.decades(-3, 0), d.decades(0, 2), d.decades(0, 9))
	}
	common, same := draw(), d.chance(0.6)
	return fill(k, func(int) float64 {
		if same {
			return common
		}
		return draw()
	})
}
