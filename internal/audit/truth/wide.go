package truth

import (
	"math"
	"math/big"
)

const precision = 224 // bits

// wide is an immutable number of high precision. Its zero value is 0.
type wide struct{ f big.Float }

func number(x float64) (z wide) { z.f.SetPrec(precision).SetFloat64(x); return z }

func (a wide) add(b wide) (z wide) { z.f.SetPrec(precision).Add(&a.f, &b.f); return z }
func (a wide) sub(b wide) (z wide) { z.f.SetPrec(precision).Sub(&a.f, &b.f); return z }
func (a wide) mul(b wide) (z wide) { z.f.SetPrec(precision).Mul(&a.f, &b.f); return z }
func (a wide) div(b wide) (z wide) { z.f.SetPrec(precision).Quo(&a.f, &b.f); return z }
func (a wide) neg() (z wide)       { z.f.Neg(&a.f); return z }
func (a wide) sqrt() (z wide)      { z.f.SetPrec(precision).Sqrt(&a.f); return z }
func (a wide) sign() int           { return a.f.Sign() }

// shift multiplies by 2^bits.
func (a wide) shift(bits int) (z wide) { z.f.SetMantExp(&a.f, bits); return z }

func (a wide) float() float64 {
	x, _ := a.f.Float64()
	return x
}

var (
	one, half = number(1), number(0.5)
	logTwo    = number(2).logNear(number(math.Ln2))
	logTwoPi  = number(2 * math.Pi).add(number(2.4492935982947064e-16)).log() // to 1e-32
)

// exp sums Taylor's series for a/2^k and squares k times. Below e^-2000 it gives 0, which keeps sums cheap.
func (a wide) exp() wide {
	if a.float() < -2000 {
		return wide{}
	}
	halvings := max(0, a.f.MantExp(nil)+10)
	x, sum := a.shift(-halvings), one
	for k := 16.0; k > 0; k-- {
		sum = one.add(sum.mul(x).div(number(k)))
	}
	for range halvings {
		sum = sum.mul(sum)
	}
	return sum
}

func (a wide) log() wide {
	var mantissa wide
	exponent := a.f.MantExp(&mantissa.f)
	return mantissa.logNear(number(math.Log(mantissa.float()))).add(logTwo.mul(number(float64(exponent))))
}

// logNear corrects a guess at the logarithm, good to 1e-15, by log r = 2 atanh((r - 1)/(r + 1)).
func (a wide) logNear(guess wide) wide {
	power := guess.exp()
	x := a.sub(power).div(a.add(power))
	return guess.add(x.add(x.mul(x).mul(x).div(number(3))).shift(1))
}

// bernoulli holds the Bernoulli numbers B2, B4, ... as fractions.
var bernoulli = [...][2]float64{{1, 6}, {-1, 30}, {1, 42}, {-1, 30}, {5, 66}, {-691, 2730}, {7, 6}, {-3617, 510}, {43867, 798}, {-174611, 330}}

// logGamma returns log Gamma and its two derivatives, to 1e-29, by the recurrence up to 30 and then Stirling's series.
func (a wide) logGamma() (value, slope, curve wide) {
	product := one
	for ; a.float() < 30; a = a.add(one) {
		inverse := one.div(a)
		product, slope, curve = product.mul(a), slope.sub(inverse), curve.add(inverse.mul(inverse))
	}
	log, inverse := a.log(), one.div(a)
	square, power := inverse.mul(inverse), inverse
	value = a.sub(half).mul(log).sub(a).add(logTwoPi.shift(-1)).sub(product.log())
	slope, curve = slope.add(log).sub(inverse.shift(-1)), curve.add(inverse).add(square.shift(-1))
	for i, b := range bernoulli {
		k, term := float64(2*i+2), number(b[0]).div(number(b[1])).mul(power)
		value, slope, curve = value.add(term.div(number(k*(k-1)))), slope.sub(term.mul(inverse).div(number(k))), curve.add(term.mul(square))
		power = power.mul(square)
	}
	return value, slope, curve
}

func logFactorial(n wide) wide {
	if x := n.float(); x <= 18 && n.f.IsInt() {
		return number(math.Round(math.Gamma(x + 1))).log()
	}
	value, _, _ := n.add(one).logGamma()
	return value
}
