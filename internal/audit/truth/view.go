package truth

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
)

// The ways in which a Gaussian cannot be measured.
var (
	ErrOutside  = errors.New("the mean lies outside the domain")
	ErrSingular = errors.New("the covariance is not positive definite")
)

// View is a posterior in the coordinates z that make a Gaussian standard: theta = mean + L z, with L L' its covariance.
type View struct {
	of       *Posterior
	mean     vector
	columns  square    // of L
	laplace  wide      // log of exp(-V(mean)) over the Gaussian's density there
	gradient []float64 // of V
	forms    [][]float64
	rests    []rest
	walls    []plane

	// Under a t prior, whose forms come last.
	centre []float64 // its forms at the mean
	pull   []float64 // its share of the gradient
	height float64   // how far it rises from the mean to its centre
	reach  float64   // the radius past which the likelihood's tangent and the prior's cancel to noise
}

// rest is a term less its tangent plane. It takes forms from:to.
type rest struct {
	weight   float64
	f        func(t []float64) float64
	from, to int
}

// plane is the affine function normal.z + offset.
type plane struct {
	normal []float64
	offset float64
}

func (v *View) plane(f form) plane {
	return plane{v.columns.times(f.weights).floats(), f.at(v.mean).float()}
}

// Against sets the posterior against a Gaussian in the parameters as returned, whose covariance is in row-major order.
func (p *Posterior) Against(mean, covariance []float64) (*View, error) {
	at := p.at(p.locate(mean))
	if at == nil {
		return nil, ErrOutside
	}
	factor := square(each(p.free, func(j int) vector { return p.locate(covariance[j*len(mean):]) })).cholesky()
	if factor == nil {
		return nil, ErrSingular
	}
	v := &View{of: p, mean: at.theta, columns: factor.transposed(), reach: 1e100}
	v.laplace = factor.logDet().add(logTwoPi.mul(number(float64(p.Dim()) / 2))).sub(at.value)
	v.gradient, v.walls = v.columns.times(at.gradient).floats(), each(p.walls, v.plane)
	var planes []plane
	for k, t := range p.terms {
		planes = each(t.forms, v.plane)
		v.rests = append(v.rests, rest{t.weight.float(), at.parts[k].rest, len(v.forms), len(v.forms) + len(planes)})
		v.forms = append(v.forms, each(planes, func(p plane) []float64 { return p.normal })...)
	}
	if last := len(p.terms) - 1; p.df > 0 {
		t, e := p.terms[last], at.parts[last]
		v.centre = each(planes, func(p plane) float64 { return p.offset })
		v.pull, v.height = v.plane(combine(t.forms, e.slope.scaled(t.weight), wide{})).normal, t.weight.mul(e.value).float()
		v.reach = max(100, min(v.reach, 1e8/floats.Norm(v.pull, 2)))
	}
	return v, nil
}

// section is V along a ray.
type section struct {
	*View
	slope, priorSlope float64
	rates, moved      []float64 // of the forms
	wall              float64   // the radius at which the ray leaves the domain
}

func (v *View) along(direction []float64) *section {
	s := &section{View: v, slope: floats.Dot(v.gradient, direction), wall: inf, moved: make([]float64, len(v.forms))}
	s.rates = each(v.forms, func(normal []float64) float64 { return floats.Dot(normal, direction) })
	for _, wall := range v.walls {
		s.wall = min(s.wall, wall.ahead(direction).high)
	}
	if v.pull != nil {
		s.priorSlope = floats.Dot(v.pull, direction)
	}
	return s
}

// ahead returns the radii at which the plane is positive along a ray.
func (p plane) ahead(direction []float64) span {
	switch rate := floats.Dot(p.normal, direction); {
	case rate > 0:
		return span{max(0, -p.offset/rate), inf}
	case p.offset <= 0:
		return span{}
	default:
		return span{0, p.offset / math.Abs(rate)}
	}
}

// rise is V at a radius inside the domain less V at the mean, and the convex part of that: all but a t prior.
func (s *section) rise(radius float64) (all, convex float64) {
	floats.ScaleTo(s.moved, radius, s.rates)
	all, last, size := s.slope*radius, 0.0, 0.0
	for i := range s.rests {
		r := &s.rests[i]
		last = r.weight * r.f(s.moved[r.from:r.to])
		all, size = all+last, size+math.Abs(last)
	}
	switch {
	case !(size < max(1e12, 1e6*all)): // a term overflows, rounding has crossed a wall, or the sum is lost in it
		return inf, inf
	case s.pull != nil:
		return all, all - last - s.priorSlope*radius
	}
	return all, all
}

// nearestCentre is the radius at which a t prior is highest.
func (s *section) nearestCentre() float64 {
	rates := s.rates[len(s.rates)-len(s.centre):]
	return -floats.Dot(rates, s.centre) / floats.Dot(rates, rates)
}
