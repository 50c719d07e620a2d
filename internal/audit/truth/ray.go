package truth

import (
	"math"
	"slices"
)

const (
	// Rays are integrated in the stretched radius s, with r = stretch sinh(s): even near the mean, logarithmic far out.
	stretch = 4
	// The Gaussian has under 1e-12 of its mass beyond this radius, in up to six dimensions.
	gaussianReach = 8.5
	negligible    = -30 // the logarithm of a mass
	ceiling       = 300 // on the logarithm of a density, so that its square is finite
)

func stretched(radius float64) float64 { return math.Asinh(radius / stretch) }

// ray holds, along one direction, the Gaussian's density g and the posterior's f = g exp(-R), with R = V - V(mean) - r^2/2.
// Both include the volume, so that a mean over directions is an integral over the space. The quadrature is of the excess
// f - g, whose error shrinks with the distance that is measured.
type ray struct {
	direction []float64
	pieces    []piece[*samples]
	excess    Estimate // its integral
	size      float64  // that of its magnitude
	tail      float64  // the part of the excess that lies beyond the pieces
	lowest    float64  // the least V - V(mean) that was seen
}

type samples struct {
	radius, gaussian, excess, r nodes
	size, mass                  float64 // the integrals of |f - g| and of f
}

func (v *View) cast(direction []float64, tolerance float64) *ray {
	s, d := v.along(direction), float64(len(direction))
	r := &ray{direction: direction}
	surface := 1 / (math.Pow(2, d/2-1) * math.Gamma(d/2))
	spans, tail := s.survey(d)
	r.pieces = refine(spans, 80, func(at span) piece[*samples] { return r.sample(s, at, surface) }, func(pieces []piece[*samples]) float64 {
		size, mass := 0.0, 0.0
		for _, p := range pieces {
			size, mass = size+p.kept.size, mass+p.kept.mass
		}
		r.size = size
		return tolerance*min(size, mass+1e-3) + 1e-13
	})
	r.tail = surface * tail.Value
	r.excess = total(r.pieces).plus(tail.times(surface))
	r.size += r.tail + math.Abs(r.excess.Value)
	return r
}

func (r *ray) sample(s *section, at span, surface float64) piece[*samples] {
	kept, outside := &samples{}, at.low >= stretched(s.wall)
	var plain, magnitude, volumes nodes
	for i := range plain {
		sinh := math.Sinh(at.node(i))
		radius, rise := stretch*sinh, inf
		if !outside {
			rise, _ = s.rise(min(radius, s.wall*(1-1e-15)))
			r.lowest = min(r.lowest, rise)
		}
		volumes[i] = surface * stretch * math.Sqrt(1+sinh*sinh)
		for range len(r.direction) - 1 {
			volumes[i] *= radius
		}
		gaussian, gap := math.Exp(-radius*radius/2), rise-radius*radius/2
		if plain[i] = gaussian * (expRest(-gap) - gap); !(math.Abs(gap) < 0.03) {
			plain[i] = math.Exp(min(ceiling, -rise)) - gaussian
		}
		kept.radius[i], kept.r[i], kept.gaussian[i], kept.excess[i] = radius, gap, volumes[i]*gaussian, volumes[i]*plain[i]
		magnitude[i] = math.Abs(kept.excess[i])
	}
	e := at.integral(&kept.excess)
	if at.low == 0 { // the volume vanishes at the mean, and would hide a cliff next to it
		e.Error = max(e.Error, plain.roughness()*volumes[degree/3]*at.high)
	}
	kept.size, kept.mass = at.integral(&magnitude).Value, e.Value+at.integral(&kept.gaussian).Value
	return piece[*samples]{at, e, kept}
}

// survey walks out until the convex part of V has risen too far for anything beyond to matter. It returns the spans that
// hold mass, broken at the wall and at each peak, and the mass of a t prior's tail beyond them.
func (s *section) survey(d float64) (spans []span, tail Estimate) {
	rise := func(at float64) float64 {
		all, _ := s.rise(min(stretch*math.Sinh(at), s.wall*(1-1e-15)))
		return all
	}
	inner, wall, end := stretched(gaussianReach), stretched(s.wall), stretched(min(s.wall, s.reach, math.Pow(1e200, 1/d)))
	breaks := []float64{0, stretched(3.5), inner}
	for at := inner; at < end; breaks = append(breaks, at) {
		radius := stretch * math.Sinh(at)
		if _, convex := s.rise(radius); convex-s.height > d*math.Log(radius)-negligible {
			break
		}
		if at = min(end, 1.15*at+0.5); at == end && end < wall {
			tail = s.powerTail(rise, end, d)
		}
	}
	last := breaks[len(breaks)-1]
	if wall < inner {
		breaks = append(breaks, wall)
	}
	if s.centre != nil {
		if at := stretched(s.nearestCentre()); at > 0 && at < min(last, wall) {
			breaks = append(breaks, at)
		}
		breaks = append(breaks, dips(rise, breaks, wall)...)
	}
	empty := func(at float64) bool { return d*math.Log(stretch*math.Sinh(at))-rise(at) < negligible }
	return slices.DeleteFunc(between(breaks), func(at span) bool { return at.low >= inner && empty(at.low) && empty(at.high) }), tail
}

// powerTail integrates beyond the end, where a t prior alone makes the density fall, as r^-(df + d). Without one, a
// density that has not fallen by then has no finite integral.
func (s *section) powerTail(rise func(float64) float64, end, d float64) Estimate {
	beyond := func(at float64) float64 {
		return math.Exp(d*math.Log(stretch*math.Sinh(at))+min(ceiling, -rise(at))-s.of.df*(end-at)) / max(s.of.df, 1e-50)
	}
	mass := beyond(end)
	if mass == 0 {
		return Estimate{}
	}
	return Estimate{mass, math.Abs(mass - beyond(end-1))}
}

// dips locates, by golden sections, the minimum round each break at which f is lower than at its neighbours.
func dips(f func(float64) float64, breaks []float64, wall float64) (found []float64) {
	breaks = slices.DeleteFunc(slices.Sorted(slices.Values(breaks)), func(at float64) bool { return at > wall })
	values := each(breaks, f)
	for i := 1; i < len(breaks); i++ {
		next := min(i+1, len(breaks)-1)
		if values[i] >= values[i-1] || values[i] > values[next] {
			continue
		}
		low, best, high, least := breaks[i-1], breaks[i], breaks[next], values[i]
		for range 25 {
			if math.Abs(high-best) < math.Abs(low-best) {
				low, high = high, low
			}
			trial := best + 0.382*(high-best)
			if value := f(trial); value < least {
				low, best, least = best, trial, value
			} else {
				high = trial
			}
		}
		found = append(found, best)
	}
	return found
}
