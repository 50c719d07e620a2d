package kernel

import "math"

// Package math states no error bound, so the plain twins use the assembly's formulas. The bound in docs/kernels.md holds
// whether or not the compiler fuses a multiply and an add.

// expOf returns 2^k exp(r), for x = k log 2 + r, by Taylor's series to r^13.
func expOf(x float64) float64 {
	const (
		magic   = 0x1.8p52        // adding it rounds to an integer
		ln2High = 0x1.62e42feep-1 // 32 bits, so its product with k is exact
	)
	switch {
	case x < -746:
		return 0
	case x > 710:
		return math.Inf(1)
	}
	k := float64(x*math.Log2E+magic) - magic
	r := x - k*ln2High - k*(math.Ln2-ln2High)
	// The small terms are grouped for speed; the large ones keep Horner's order for accuracy.
	r2 := r * r
	p := (1.0/24 + r*(1.0/120)) + r2*(1.0/720+r*(1.0/5040)) +
		r2*r2*((1.0/40320+r*(1.0/362880))+r2*((1.0/3628800+r*(1.0/39916800))+r2*(1.0/479001600+r*(1.0/6227020800))))
	p = 1 + r*(1+r*(1.0/2+r*(1.0/6+r*p)))
	half := int(k) >> 1
	return p * powerOfTwo(half) * powerOfTwo(int(k)-half)
}

func powerOfTwo(k int) float64 { return math.Float64frombits(uint64(k+1023) << 52) }

// logReduced returns k log 2 + log(1 + f) = k log 2 + 2 atanh(f / (2 + f)), for f in [-1/4, 1/2].
func logReduced(k, f float64) float64 {
	s := f / (2 + f)
	z := s * s
	z2 := z * z
	p := 2.0/3 + z*((2.0/5+z*(2.0/7))+z2*(2.0/9+z*(2.0/11))+z2*z2*((2.0/13+z*(2.0/15))+z2*(2.0/17+z*(2.0/19)+z2*(2.0/21))))
	return k*math.Ln2 + (2*s + s*z*p)
}

func logOf(x float64) float64 {
	if !(x > 0 && x <= math.MaxFloat64) {
		return math.Log(x)
	}
	mantissa, k := math.Frexp(x)
	if mantissa < 0.75 {
		mantissa, k = 2*mantissa, k-1
	}
	return logReduced(float64(k), mantissa-1)
}

// log1pOf is for e in [0, 1]. From 1/2 up, 1 + e = 2 (1 + (e - 1)/2).
func log1pOf(e float64) float64 {
	k := float64(min(int(2*e), 1))
	return logReduced(k, (e-k)*(1-k/2))
}

// batch is the number of rows that go through one function before the next: short loops let the processor overlap rows.
const batch = 32

// decays sets e to exp(-|x|) and l to log(1 + e), for at most batch values.
func decays(e, l *[batch]float64, x []float64) {
	for i, v := range x {
		e[i] = expOf(-math.Abs(v))
	}
	for i := range x {
		l[i] = log1pOf(e[i])
	}
}

func logisticGo(eta, successes, failures, slope, curve []float64) (value float64) {
	var decay, logs [batch]float64
	for i, x := range eta {
		if i%batch == 0 {
			decays(&decay, &logs, eta[i:min(len(eta), i+batch)])
		}
		e, l := decay[i%batch], logs[i%batch]
		large := 1 / (1 + e)
		sign := math.Float64bits(x) >> 63 // an index, as a branch on it is unpredictable
		sigmoids, terms := [2]float64{large, e * large}, [2]float64{l + math.Abs(x), l}
		p, q, s, f := sigmoids[sign], sigmoids[sign^1], successes[i], failures[i]
		value += s*terms[sign^1] + f*terms[sign]
		slope[i], curve[i] = f*p-s*q, (s+f)*p*q
	}
	return value
}

func sigmoidsGo(eta, successes, failures, small, curve []float64) {
	for i, x := range eta {
		e := expOf(-math.Abs(x))
		large := 1 / (1 + e)
		small[i], curve[i] = e*large, (successes[i]+failures[i])*(e*large)*large
	}
}

func poissonGo(eta, counts, weights, slope, curve []float64) (value float64) {
	for i, x := range eta {
		mean := 0.0
		if weights[i] != 0 {
			mean = weights[i] * expOf(x)
		}
		value += mean - min(counts[i]*x, math.MaxFloat64) // never Inf - Inf
		slope[i], curve[i] = mean-counts[i], mean
	}
	return value
}

func expGo(dst, src []float64) {
	for i, x := range src {
		dst[i] = expOf(x)
	}
}

func logGo(dst, src []float64) {
	for i, x := range src {
		dst[i] = logOf(x)
	}
}

func softplusGo(dst, src []float64) {
	var decay, logs [batch]float64
	for i, x := range src {
		if i%batch == 0 {
			decays(&decay, &logs, src[i:min(len(src), i+batch)])
		}
		dst[i] = logs[i%batch] + max(x, 0)
	}
}

func sqrtGo(dst, src []float64) {
	for i, x := range src {
		dst[i] = math.Sqrt(x)
	}
}
