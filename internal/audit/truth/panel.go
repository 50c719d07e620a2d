package truth

import (
	"math"
	"slices"
)

// Estimate is a value with an estimate, on the safe side, of its error.
type Estimate struct{ Value, Error float64 }

func (e Estimate) plus(other Estimate) Estimate {
	return Estimate{e.Value + other.Value, e.Error + other.Error}
}

func (e Estimate) times(factor float64) Estimate { return Estimate{factor * e.Value, factor * e.Error} }

// A panel interpolates at the extrema of a Chebyshev polynomial of this degree. They include both ends, so a cliff or a
// peak at an end cannot hide.
const degree = 12

// nodes holds a number for each node of a panel, or a coefficient for each Chebyshev polynomial.
type nodes [degree + 1]float64

// On [-1, 1]: the nodes, their Clenshaw-Curtis weights, and the map from values to coefficients.
var abscissas, weights, analysis = chebyshev()

func chebyshev() (x, w nodes, analysis [degree + 1]nodes) {
	ends := func(i int) float64 { return 1 / float64(1+(1-min(1, i%degree))) }
	for i := range x {
		angle := math.Pi * float64(degree-i) / degree
		x[i] = math.Cos(angle)
		for k := range analysis {
			analysis[k][i] = 2 * ends(i) * ends(k) * math.Cos(float64(k)*angle) / degree
			if k%2 == 0 {
				w[i] += analysis[k][i] * 2 / float64(1-k*k)
			}
		}
	}
	return x, w, analysis
}

func (v *nodes) dot(w *nodes) (sum float64) {
	for i := range v {
		sum += v[i] * w[i]
	}
	return sum
}

// roughness is the size of the last two coefficients, which stands for the error of interpolation.
func (v *nodes) roughness() float64 {
	return math.Abs(v.dot(&analysis[degree])) + math.Abs(v.dot(&analysis[degree-1]))
}

// span is the interval of a panel.
type span struct{ low, high float64 }

func (s span) node(i int) float64 { return (s.low*(1-abscissas[i]) + s.high*(1+abscissas[i])) / 2 }

func (s span) integral(v *nodes) Estimate {
	return Estimate{v.dot(&weights) / 2, v.roughness()}.times(s.high - s.low)
}

// polynomial is a series of Chebyshev polynomials on [-1, 1].
type polynomial [degree + 2]float64

func (v *nodes) interpolant() (p polynomial) {
	for k := range analysis {
		p[k] = v.dot(&analysis[k])
	}
	return p
}

// at is Clenshaw's recurrence.
func (p *polynomial) at(x float64) float64 {
	var next, after float64
	for k := len(p) - 1; k > 0; k-- {
		next, after = 2*x*next+(p[k]-after), next
	}
	return x*next - after + p[0]
}

func (p *polynomial) antiderivative() (q polynomial) {
	q[1] = p[0]
	for k := 1; k <= degree; k++ {
		q[k+1] += p[k] / float64(2*k+2)
		if k > 1 {
			q[k-1] -= p[k] / float64(2*k-2)
		}
	}
	return q
}

// part integrates the interpolant over what the panel shares with another span.
func (s span) part(v *nodes, within span) float64 {
	low, high, width := max(s.low, within.low), min(s.high, within.high), s.high-s.low
	if low >= high {
		return 0
	} else if high-low == width {
		return width * v.dot(&weights) / 2
	}
	p := v.interpolant()
	q := p.antiderivative()
	return width / 2 * (q.at(2*(high-s.low)/width-1) - q.at(2*(low-s.low)/width-1))
}

// positive integrates the interpolant's positive part, between its roots. It looks for them at so many even steps.
func (s span) positive(v *nodes, steps int) float64 {
	p := v.interpolant()
	q := p.antiderivative()
	sum, left, atLeft := 0.0, -1.0, v[0]
	if atLeft > 0 {
		sum -= q.at(-1)
	}
	for step := 1; step <= steps; step++ {
		right := 2*float64(step)/float64(steps) - 1
		atRight := p.at(right)
		if (atLeft > 0) != (atRight > 0) { // the error of the root enters squared
			a, b, atA, atB := left, right, atLeft, atRight
			for range 4 {
				if middle := (a + b) / 2; (p.at(middle) > 0) == (atA > 0) {
					a, atA = middle, p.at(middle)
				} else {
					b, atB = middle, p.at(middle)
				}
			}
			sum += math.Copysign(1, atLeft-atRight) * q.at(a+(b-a)*atA/(atA-atB))
		}
		left, atLeft = right, atRight
	}
	if atLeft > 0 {
		sum += q.at(1)
	}
	return sum * (s.high - s.low) / 2
}

// piece is a panel with its integral, and whatever else its maker keeps.
type piece[T any] struct {
	span
	Estimate
	kept T
}

// refine halves the panel with the largest error until the errors sum to what is allowed, or there are too many.
func refine[T any](spans []span, most int, build func(span) piece[T], allowed func([]piece[T]) float64) []piece[T] {
	pieces := each(spans, build)
	for len(pieces) < len(spans)+most && total(pieces).Error > allowed(pieces) {
		worst := 0
		for i := range pieces {
			if pieces[i].Error > pieces[worst].Error {
				worst = i
			}
		}
		s := pieces[worst].span
		middle := (s.low + s.high) / 2
		pieces = slices.Replace(pieces, worst, worst+1, build(span{s.low, middle}), build(span{middle, s.high}))
	}
	return pieces
}

func total[T any](pieces []piece[T]) (sum Estimate) {
	for i := range pieces {
		sum = sum.plus(pieces[i].Estimate)
	}
	return sum
}

func between(breaks []float64) (spans []span) {
	slices.Sort(breaks)
	breaks = slices.Compact(breaks)
	for i := range breaks[1:] {
		spans = append(spans, span{breaks[i], breaks[i+1]})
	}
	return spans
}

// integrate is adaptive quadrature of a function whose values carry errors of their own.
func integrate(f func(x float64) Estimate, breaks []float64, absolute, relative float64) Estimate {
	pieces := refine(between(breaks), 60, func(s span) piece[float64] {
		var values, errors nodes
		for i := range values {
			e := f(s.node(i))
			values[i], errors[i] = e.Value, e.Error
		}
		return piece[float64]{s, s.integral(&values), s.integral(&errors).Value}
	}, func(pieces []piece[float64]) float64 { return absolute + relative*math.Abs(total(pieces).Value) })
	sum := total(pieces)
	sum.Error *= 2 // at a cusp the last coefficients can fall a little short of the error
	for _, p := range pieces {
		sum.Error += p.kept
	}
	return sum
}
