package kernel

import (
	"math"
	"math/big"
	"slices"
	"testing"
)

func same(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }

func exact(x float64) *big.Float { return new(big.Float).SetPrec(192).SetFloat64(x) }

// bigExpm1 sums the series at x / 2^20, then doubles the argument by t -> t (t + 2). It is for x above -1.
func bigExpm1(x *big.Float) *big.Float {
	r, sum, term := exact(0).SetMantExp(x, -20), exact(0), exact(1)
	for n := 1.0; n < 14; n++ {
		sum.Add(sum, term.Quo(term.Mul(term, r), exact(n)))
	}
	for range 20 {
		sum.Mul(sum, exact(0).Add(sum, exact(2)))
	}
	return sum
}

func bigExp(x float64) *big.Float {
	e := exact(0).Add(bigExpm1(exact(math.Abs(x))), exact(1))
	if x < 0 {
		e.Quo(exact(1), e)
	}
	return e
}

// bigLog1p refines a guess by Newton's method on expm1(y) = e, for e >= 0.
func bigLog1p(e *big.Float, guess float64) *big.Float {
	y := exact(guess)
	for range 2 {
		t := bigExpm1(y)
		y.Sub(y, exact(0).Quo(exact(0).Sub(t, e), exact(0).Add(t, exact(1))))
	}
	return y
}

func bigLog(x float64) *big.Float {
	mantissa, k := math.Frexp(x)
	guess := math.Log(mantissa) + float64(k)*math.Ln2
	if x >= 1 {
		return bigLog1p(exact(0).Sub(exact(x), exact(1)), guess)
	}
	return exact(0).Neg(bigLog1p(exact(0).Quo(exact(0).Sub(exact(1), exact(x)), exact(x)), -guess))
}

func bigSoftplus(x float64) *big.Float {
	return exact(0).Add(exact(max(x, 0)), bigLog1p(bigExp(-math.Abs(x)), math.Log1p(math.Exp(-math.Abs(x)))))
}

func bigSigmoid(x float64) *big.Float {
	return exact(0).Quo(exact(1), exact(0).Add(exact(1), bigExp(-x)))
}

// sigmoidOf reads p from the slope of one failure, and q from that of one success.
func sigmoidOf(successes, failures float64) func(dst, src []float64) {
	return func(dst, src []float64) {
		n := len(src)
		eta := slices.Clone(src)
		for i := range eta {
			eta[i] *= failures - successes
		}
		Logistic(eta, slices.Repeat([]float64{successes}, n), slices.Repeat([]float64{failures}, n), dst, make([]float64, n))
		for i := range dst {
			dst[i] *= failures - successes
		}
	}
}

func logisticValues(dst, src []float64) {
	for i, x := range src {
		dst[i] = Logistic([]float64{-x}, []float64{1}, []float64{0}, []float64{0}, []float64{0})
	}
}

// Each function is held to the bound derived for it in docs/kernels.md, in units of 2^-53.
func TestFunctionErrorAgainstBigFloats(t *testing.T) {
	a := newArena()
	arguments := []float64{0, 709.78, 709.5, -708.4, -745, -800, math.Ln2, -math.Ln2}
	positives := []float64{1, 0.75, 1.5, 5e-324, 1e-310, 0x1p-1022, math.MaxFloat64, math.Nextafter(1, 0), math.Nextafter(1, 2)}
	for range 1000 {
		u := 2*a.Float64() - 1
		edge := (float64(a.IntN(40)-20) + 0.5) * math.Ln2 // where the reduction changes k
		arguments = append(arguments, 709*u, 30*u, 1.5*u, math.Ldexp(u, -a.IntN(70)), edge+u/100)
		positives = append(positives, math.Ldexp(1.5+u/2, a.IntN(2090)-1070), 1.25+u, 0.75+u/50, 1+math.Ldexp(u, -a.IntN(52)))
	}
	for _, c := range []struct {
		name     string
		function func(dst, src []float64)
		truth    func(float64) *big.Float
		src      []float64
		bound    float64
	}{
		{"exp", Exp, bigExp, arguments, 2.2},
		{"log", Log, bigLog, positives, 6.7},
		{"softplus", Softplus, bigSoftplus, arguments, 7.2},
		{"logistic value", logisticValues, bigSoftplus, arguments, 7.2},
		{"p", sigmoidOf(0, 1), bigSigmoid, arguments, 5.3},
		{"q", sigmoidOf(1, 0), bigSigmoid, arguments, 5.3},
	} {
		if c.bound*0x1p-53 > FunctionError {
			t.Errorf("FunctionError does not cover %s", c.name)
		}
		truths := make([]*big.Float, len(c.src))
		for i, x := range c.src {
			truths[i] = c.truth(x)
		}
		onEachPath(t, func(t *testing.T) {
			got, worst := make([]float64, len(c.src)), 0.0
			c.function(got, c.src)
			for i, truth := range truths {
				want, _ := truth.Float64()
				// Scaled, so that a difference near 1e-300 is not rounded to a subnormal.
				miss, _ := exact(0).SetMantExp(exact(0).Sub(exact(got[i]), truth), 53).Float64()
				units := math.Abs(miss) / max(math.Abs(want), 1e-300)
				if units > c.bound {
					t.Fatalf("%s(%v) = %v, want %v: off by %.2f units", c.name, c.src[i], got[i], want, units)
				}
				worst = max(worst, units)
			}
			t.Logf("%s: worst %.2f units", c.name, worst)
		})
	}
}

func TestSpecialValues(t *testing.T) {
	inf, nan, huge := math.Inf(1), math.NaN(), math.MaxFloat64
	onEachPath(t, func(t *testing.T) {
		for _, c := range []struct {
			function  func(dst, src []float64)
			src, want []float64
		}{
			{Exp, []float64{-inf, -huge, -746, 0, 709.79, huge, inf, nan}, []float64{0, 0, 0, 1, inf, inf, inf, nan}},
			{Log, []float64{-inf, -1, -5e-324, math.Copysign(0, -1), 0, 1, inf, nan}, []float64{nan, nan, nan, -inf, -inf, 0, inf, nan}},
			{Sqrt, []float64{-1, 0, 2, 9, 0x1p-1074, inf, nan}, []float64{nan, 0, math.Sqrt2, 3, 0x1p-537, inf, nan}},
			{Softplus, []float64{-inf, -huge, 800, huge, inf, nan}, []float64{0, 0, 800, huge, inf, nan}},
		} {
			got := slices.Repeat(c.src, 9)
			c.function(got, got)
			if !slices.EqualFunc(got, slices.Repeat(c.want, 9), same) {
				t.Errorf("%v gives %v, want %v", c.src, got[:len(c.src)], c.want)
			}
		}
		for _, c := range []struct {
			likelihood func(eta, a, b, slope, curve []float64) float64
			eta, a, b  float64
			want       []float64 // value, slope, curve
		}{
			{Logistic, huge, 3, 0, []float64{0, 0, 0}},
			{Logistic, -huge, 1, 2, []float64{huge, -1, 0}},
			{Logistic, nan, 1, 0, []float64{nan, nan, nan}},
			{Poisson, 800, 2, 1, []float64{inf, inf, inf}},
			{Poisson, huge, 2, 1, []float64{inf, inf, inf}},
			{Poisson, huge, 0, 0, []float64{0, 0, 0}},
			{Poisson, -800, 2, 1, []float64{1600, -2, 0}},
			{Poisson, nan, 2, 1, []float64{nan, nan, nan}},
		} {
			got := make([]float64, 3)
			got[0] = c.likelihood([]float64{c.eta}, []float64{c.a}, []float64{c.b}, got[1:2], got[2:])
			if !slices.EqualFunc(got, c.want, same) {
				t.Errorf("eta %v with data %v, %v gives %v, want %v", c.eta, c.a, c.b, got, c.want)
			}
		}
	})
}

func TestFunctionsAtEveryLength(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		a := newArena()
		softplus := func(x float64) float64 { return math.Log(1 + math.Exp(x)) }
		for n := range 301 {
			eta, s, f, slope, curve := a.floats(n), a.floats(n), a.floats(n), a.floats(n), a.floats(n)
			each := func(term func(x, s, f float64) float64) (values []float64, sum float64) {
				for i, x := range eta {
					values = append(values, term(x, s[i], f[i]))
					sum += values[i]
				}
				return values, sum
			}
			check := func(name string, got []float64, term func(x, s, f float64) float64) {
				want, _ := each(term)
				near(t, name, got, want)
			}
			for i := range eta {
				eta[i], s[i], f[i] = 4*eta[i], 1+s[i], max(f[i], 0)
			}

			_, want := each(func(x, s, f float64) float64 { return s*softplus(-x) + f*softplus(x) })
			near(t, "Logistic", []float64{Logistic(eta, s, f, slope, curve)}, []float64{want})
			check("Logistic slope", slope, func(x, s, f float64) float64 { return (s+f)/(1+math.Exp(-x)) - s })
			check("Logistic curve", curve, func(x, s, f float64) float64 { return (s + f) / (2 + 2*math.Cosh(x)) })
			Sigmoids(eta, s, f, slope, curve)
			check("Sigmoids small", slope, func(x, _, _ float64) float64 { return 1 / (1 + math.Exp(math.Abs(x))) })
			check("Sigmoids curve", curve, func(x, s, f float64) float64 { return (s + f) / (2 + 2*math.Cosh(x)) })
			_, want = each(func(x, _, _ float64) float64 { return math.Abs(x) })
			near(t, "Magnitude", []float64{Magnitude(eta)}, []float64{want})

			_, want = each(func(x, y, w float64) float64 { return w*math.Exp(x) - y*x })
			near(t, "Poisson", []float64{Poisson(eta, s, f, slope, curve)}, []float64{want})
			check("Poisson slope", slope, func(x, y, w float64) float64 { return w*math.Exp(x) - y })
			check("Poisson curve", curve, func(x, _, w float64) float64 { return w * math.Exp(x) })

			Exp(slope, eta)
			check("Exp", slope, func(x, _, _ float64) float64 { return math.Exp(x) })
			Log(curve, slope)
			near(t, "Log", curve, eta)
			Softplus(slope, eta)
			check("Softplus", slope, func(x, _, _ float64) float64 { return softplus(x) })
			a.checkGuards(t)
		}
	})
}
