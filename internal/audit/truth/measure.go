package truth

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// MaxEffort is the highest effort of Measure. Each step up from 0 divides the error by about 10, or by 3 past two dimensions.
const MaxEffort = 3

// Measure is a view with its quadrature.
type Measure struct {
	*View
	// TV is the total-variation distance between the Gaussian and the posterior.
	TV        Estimate
	over      sphere
	tolerance float64
	excess    Estimate // the integral of f, less 1
	lowest    float64
}

// floor is the error that float64 and the ends of the rays leave in any probability.
const floor = 1e-12

// Measure integrates: adaptively in one and two dimensions, and along random directions in more.
func (v *View) Measure(effort int) *Measure {
	d, gain := v.of.Dim(), math.Pow(10, float64(effort))
	m := &Measure{View: v, tolerance: 1e-2 / gain}
	radial, steps := m.tolerance/5, 12<<effort
	draw := func(direction []float64) line {
		l := line{v.cast(direction, radial), v.cast(floats.ScaleTo(make([]float64, d), -1, direction), radial)}
		m.lowest = min(m.lowest, l[0].lowest, l[1].lowest)
		return l
	}
	switch d {
	case 1:
		radial, steps = radial/1000, 200
		both := draw([]float64{1})
		m.over = func(f func(*ray) Estimate, _, _ float64) Estimate { return both.mean(f) }
	case 2:
		m.over = circle(draw, v.landmarks())
	default:
		radial, steps = max(1e-2/gain, 1e-3), 12
		m.over = frames(draw, d, max(12, 60/d)<<(3*effort))
	}
	excess := func(r *ray) Estimate { return r.excess }
	size := m.over(func(r *ray) Estimate { return Estimate{Value: r.size} }, inf, 0).Value
	m.excess = m.over(excess, m.tolerance/10*min(size, math.Abs(1+m.over(excess, inf, 0).Value))+floor, m.tolerance/100)
	m.TV = m.over(func(r *ray) Estimate { return m.shortfall(r, steps) }, floor, m.tolerance)
	// The mass moves TV by at most its own relative error, times what the two densities share.
	shared := max(floor, 1-m.TV.Value) + m.TV.Error
	m.TV.Error += m.massError()*min(1, shared/(1-min(0.999, m.massError()))) + floor
	return m
}

func (m *Measure) mass() float64 { return max(floor, 1+m.excess.Value) }

func (m *Measure) logMass() float64 { return math.Log1p(max(floor-1, m.excess.Value)) }

// massError is relative. Where a density met the ceiling, nothing is known of the mass.
func (m *Measure) massError() float64 {
	if m.lowest < -ceiling {
		return 1 / floor
	}
	return m.excess.Error / m.mass()
}

// shortfall integrates what the posterior's density lacks of the Gaussian's, where it is the lower.
func (m *Measure) shortfall(r *ray, steps int) (sum Estimate) {
	for _, p := range r.pieces {
		if p.kept.radius[0] > gaussianReach-1e-9 {
			break
		}
		var gap nodes
		for i := range gap {
			gap[i] = (m.excess.Value*p.kept.gaussian[i] - p.kept.excess[i]) / m.mass()
		}
		sum = sum.plus(Estimate{p.positive(&gap, steps), p.integral(&gap).Error})
	}
	return sum
}

// Higher is how far the log posterior was seen to rise above the peak that is nearest the mean.
func (m *Measure) Higher() float64 { return -m.lowest - floats.Dot(m.gradient, m.gradient)/2 }

// LogEvidenceAbove is the log evidence less a number, subtracted in high precision.
func (m *Measure) LogEvidenceAbove(x float64) Estimate {
	if math.IsInf(x, 0) {
		return Estimate{Value: -x}
	}
	return Estimate{m.laplace.sub(number(x)).float() + m.logMass(), -math.Log1p(-min(1, m.massError())) + floor}
}

// KL is KL(Gaussian || posterior), as the Gaussian's mean of x + e^-x - 1, with x the log ratio of the densities. That is
// never negative, so what lies beyond the rays can only raise it.
func (m *Measure) KL() Estimate {
	if len(m.walls) > 0 {
		return Estimate{Value: inf}
	}
	u := m.logMass()
	kl := m.over(func(r *ray) Estimate {
		return r.integral(func(s *samples, i int) float64 {
			x := s.r[i] + u
			if x > -1 {
				return s.gaussian[i] * expRest(-min(x, 1e100))
			}
			return (s.gaussian[i]+s.excess[i])/m.mass() + s.gaussian[i]*(x-1)
		}).plus(Estimate{Value: r.tail / m.mass()})
	}, floor*floor, 10*m.tolerance)
	kl.Error += m.massError()*m.massError() + floor*math.Sqrt(math.Abs(kl.Value)) + floor*floor
	return kl
}

func (r *ray) integral(f func(s *samples, i int) float64) (sum Estimate) {
	for _, p := range r.pieces {
		var values nodes
		for i := range values {
			values[i] = f(p.kept, i)
		}
		sum = sum.plus(p.integral(&values))
	}
	return sum
}
