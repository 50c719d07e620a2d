package certify

// The logistic term's integrals. By symmetry each row is taken on the side where its probability p is at most 1/2.
//
// U: with q = 1 - p, x = -qk, y = pk, a = (1+x)/(q s^2), b = (1+y)/(p s^2) and F(x) = (1+x) log(1+x) - x, the Beta
// integral gives M (p F(x) + q F(y)) + h (B(a) + B(b) - B(a+b) - log((1+x)(1+y))/2), where B is Binet's function.
//
// A: E softplus(eta + s xi) by Taylor's series with its remainder for small s, by the trapezoid rule with its error
// bound for moderate s, and from softplus(t) <= max(t, 0) + e^-|t| for large s.

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/model"
	"laplaced/internal/engine/special"
)

type betaIntegrals struct{}

func (betaIntegrals) skew(rows model.Rows, skew []float64) {
	for i, p := range rows.Small {
		skew[i] = math.Copysign(1-2*p, -rows.Eta[i])
	}
}

// softplusTwelfth bounds the twelfth derivative of softplus over its second.
const softplusTwelfth = 345.5

func (betaIntegrals) mean(rows block, s *kernel.Scratch) (sum tally) {
	var work []float64
	for i, sd := range rows.SD {
		w, p, v := rows.Curve[i], rows.Small[i], rows.shrink*sd*sd
		if v <= 0.35 {
			// Derivative 2j over the second is a polynomial in u = pq, and E t^2j/(2j)! = v^j/(2^j j!). The second grows by at
			// most e^|t|, which makes the remainder a geometric series of ratio below s/sqrt(13).
			u := p * (1 - p)
			series := (1-6*u)/8 + v*((1+u*(-30+120*u))*(1./48)+v*((1+u*(-126+u*(1680-5040*u)))*(1./384)+
				v*((1+u*(-510+u*(17640+u*(-151200+362880*u))))*(1./3840)+v*(1.2*softplusTwelfth/46080))))
			sum.value, sum.size = sum.value+w*v*v*series, sum.size+w*v*v
			continue
		}
		trials := rows.Y[i] + rows.M[i]
		if trials == 0 {
			continue
		}
		if work == nil {
			work = s.Floats(2 * trapezoidNodes)
		}
		mean := trials * softplusMean(-math.Abs(rows.Eta[i]), math.Sqrt(v), work)
		sum.value += mean + trials*math.Log1p(-p) - w*v/2
		sum.size += mean*(1+min(v, math.Abs(rows.Eta[i]))) + w*v
	}
	return sum
}

const (
	trapezoidSD    = 16 // the largest s for the trapezoid rule
	trapezoidNodes = 512
)

// softplusMean bounds E softplus(eta + s xi) from above, for eta <= 0.
func softplusMean(eta, s float64, work []float64) float64 {
	if s > trapezoidSD {
		// E e^t 1(t < 0) is at most E e^t, and at most density(eta/s)/(s + eta/s) by Mills's ratio.
		x := -eta / s
		density, left := special.NormalDensity(x), math.Exp(eta+s*s/2)
		if s > x {
			left = min(left, density/(s-x))
		}
		return s*(density*(1+1e-12)-x*special.NormalTail(x)) + left + density/(s+x)
	}
	// In the strip |Im xi| <= a, |softplus| grows by at most 1/cos(as/2) and the density by e^(a^2/2). The rule's relative
	// error is then at most 2 growth/(e^(2 pi a/step) - 1) (Trefethen and Weideman, 2014, Theorem 5.1): with as <= 2.6
	// and this step, under 1e-6.
	a := min(2.6/s, 4)
	step := 2 * math.Pi * a / (16 + a*a/2)
	const reach = 5.5
	n := int((min(s, 1-eta/s)+2*reach)/step) + 2
	terms, density := work[:n], work[trapezoidNodes:][:n]
	for j := range terms {
		xi := float64(j)*step - reach
		terms[j], density[j] = eta+s*xi, -xi*xi/2
	}
	kernel.Softplus(terms, terms)
	kernel.Exp(density, density)
	floats.Mul(terms, density)
	// The integrand is log-concave, so beyond either end it falls faster than a geometric series.
	beyond := func(last, previous float64) float64 {
		if last < negligible {
			return 1e-280
		}
		return last * last / max(0, previous-last)
	}
	total := floats.Sum(terms) + beyond(terms[0], terms[1]) + beyond(terms[n-1], terms[n-2])
	return total * step / math.Sqrt(2*math.Pi) * (1 + 1e-6)
}

// upper is the certificate's inner loop, so it calls nothing, and leaves the rare rows past Stirling's series to a second.
func (betaIntegrals) upper(rows block, k []float64, s *kernel.Scratch) (sum tally) {
	n := len(k)
	small, curve, sds, eta, successes, failures := rows.Small[:n], rows.Curve[:n], rows.SD[:n], rows.Eta[:n], rows.Y[:n], rows.M[:n]
	xs, ys, logXs, logYs := s.Floats(n)[:n], s.Floats(n)[:n], s.Floats(n)[:n], s.Floats(n)[:n] // 1 + x, 1 + y and their logarithms
	for i, p := range small {
		tilt := k[i] * math.Copysign(1, -eta[i])
		xs[i], ys[i] = 1-(1-p)*tilt, 1+p*tilt
	}
	kernel.Log(logXs, xs)
	kernel.Log(logYs, ys)
	var value, size, floor, slope float64
	rare := false
	for i, p := range small {
		w, x1, y1, q, sd := curve[i], xs[i], ys[i], 1-p, sds[i]
		if w < negligible {
			continue
		}
		if doubt := rows.doubt * sd; !(x1 > margin+doubt && y1 > margin+p*doubt) {
			return tally{value: inf}
		}
		v, inverse := rows.shrink*sd*sd, 1/(x1*y1)
		// Taking x as x1 - 1, which is exact, keeps F's error within eps |x|.
		entropy := (successes[i] + failures[i]) * (p*(x1*logXs[i]-(x1-1)) + q*(y1*logYs[i]-(y1-1)))
		binets := 0.0
		if a, b := q*v*y1*inverse, p*v*x1*inverse; a+b <= stirlingLimit {
			binets = stirlingAbove(a) + stirlingAbove(b) - stirlingBelow(p*q*v)
		} else {
			rare, xs[i] = true, -x1
		}
		h, tilt := w*v, math.Abs(k[i])
		value += entropy + h*(binets-(logXs[i]+logYs[i])/2)
		size += entropy + h*(binets+math.Abs(logXs[i]-logYs[i]))
		floor += w*tilt + h
		slope += w * sd * (tilt + v) * (1 + (x1+y1)*inverse)
	}
	for i := 0; rare && i < n; i++ {
		if p, v := small[i], rows.shrink*sds[i]*sds[i]; xs[i] < 0 && curve[i] >= negligible { // marked by its sign
			binets := curve[i] * v * (binetAbove((1-p)*v/-xs[i]) + binetAbove(p*v/ys[i]) - binetBelow(p*(1-p)*v))
			value, size = value+binets, size+binets
		}
	}
	return tally{value, size, floor, slope}
}

func (betaIntegrals) limits(rows model.Rows, i int) (low, high float64) {
	p := rows.Small[i]
	if math.Signbit(rows.Eta[i]) {
		return -1 / p, 1 / (1 - p)
	}
	return -1 / (1 - p), 1 / p
}

func (betaIntegrals) moments(rows model.Rows, i int, k float64) (mean, variance float64) {
	p, v, side := rows.Small[i], rows.SD[i]*rows.SD[i], math.Copysign(1, -rows.Eta[i])
	x1, y1 := 1-(1-p)*side*k, 1+p*side*k
	a, b := x1/((1-p)*v), y1/(p*v)
	return side * (math.Log(x1/y1) + special.DigammaRest(a) - special.DigammaRest(b)), (special.Trigamma(a) + special.Trigamma(b)) / v
}
