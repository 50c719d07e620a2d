package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The formulas are those of the kernel package's functions_plain.go, and docs/kernels.md bounds their error.

const signBit = 1 << 63

// polynomial evaluates coefficients, lowest first, by Horner's rule.
func (m *machine) polynomial(x vector, coefficients []float64) vector {
	top := m.number(coefficients[len(coefficients)-1])
	p := m.build(len(x), func(_ int, dst reg.VecVirtual) { m.VMOVAPD(top[0], dst) })
	for i := len(coefficients) - 2; i >= 0; i-- {
		m.update(m.VFMADD213PD, p, x, m.number(coefficients[i]))
	}
	return p
}

func (m *machine) exp(x vector) vector {
	const ln2High = 0x1.62e42feep-1
	r := m.atLeast(-746, m.atMost(710, x))
	k := m.sub(m.add(m.mul(r, m.number(math.Log2E)), m.number(magic)), m.number(magic))
	m.subProduct(r, k, m.number(ln2High))
	m.subProduct(r, k, m.number(math.Ln2-ln2High))
	var taylor []float64
	for n, factorial := 1.0, 1.0; n <= 14; n, factorial = n+1, factorial*n {
		taylor = append(taylor, 1/factorial)
	}
	return m.scale(m.polynomial(r, taylor), k)
}

// logReduced returns k log 2 + log(1 + f) = k log 2 + 2 atanh(f / (2 + f)), for f in [-1/4, 1/2].
func (m *machine) logReduced(k, f vector) vector {
	var series []float64
	for n := 3.0; n <= 21; n += 2 {
		series = append(series, 2/n)
	}
	s := m.div(f, m.add(f, m.number(2)))
	z := m.mul(s, s)
	tail := m.polynomial(z, series)
	sum := m.add(s, s)
	m.addProduct(sum, m.mul(s, z), tail)
	m.addProduct(sum, k, m.number(math.Ln2))
	return sum
}

func (m *machine) log(x vector) vector {
	const tiny, one, threeQuarters = 0x1p-1022, 0x3ff0 << 48, 0x3fe8 << 48
	normal := m.pick(x, less, tiny, m.mul(x, m.number(0x1p54)), x)
	word := m.apply(m.VPADDQ, normal, m.bits(one-threeQuarters))
	k := m.apply(m.VORPD, m.shiftBits(m.VPSRLQ, word, 52), m.number(magic))
	k = m.sub(k, m.pick(x, less, tiny, m.number(magic+1023+54), m.number(magic+1023)))
	mantissa := m.apply(m.VPADDQ, m.apply(m.VANDPD, word, m.bits(1<<52-1)), m.bits(threeQuarters))
	y := m.logReduced(k, m.sub(mantissa, m.number(1)))
	y = m.pick(x, notLess, math.Inf(1), x, y)
	y = m.pick(x, equal, 0, m.number(math.Inf(-1)), y)
	return m.pick(x, less, 0, m.number(math.NaN()), y)
}

// log1p is for e in [0, 1].
func (m *machine) log1p(e vector) vector {
	halved := m.mul(m.sub(e, m.number(1)), m.number(0.5))
	f := m.pick(e, less, 0.5, e, halved)
	return m.logReduced(m.pick(e, less, 0.5, m.number(0), m.number(1)), f)
}

// decay returns exp(-|x|).
func (m *machine) decay(x vector) vector { return m.exp(m.apply(m.VORPD, x, m.bits(signBit))) }

func (m *machine) softplus(x vector) vector { return m.add(m.log1p(m.decay(x)), m.atLeast(0, x)) }

func (m *machine) sqrt(x vector) vector {
	return m.build(len(x), func(i int, dst reg.VecVirtual) { m.VSQRTPD(x[i], dst) })
}

// interleave is the number of registers that go through a function side by side.
func (m *machine) interleave() int { return m.choose(4, 2) }

func elementwise(function func(*machine, vector) vector) func(*machine) {
	return func(m *machine) {
		dst, src := m.pointer("dst"), m.pointer("src")
		m.overRows(m.length("src"), m.interleave(), []operand.Mem{dst, src}, func() {
			m.store(dst, function(m, m.load(src)))
		})
	}
}

// likelihood sums a term over rows, given the pointers to eta and to two vectors of data. A dead lane has data of zero.
func (m *machine) likelihood(first, second string, term func(eta, first, second operand.Mem, add func(vector)) (slope, curve vector)) {
	at := []operand.Mem{m.pointer("eta"), m.pointer(first), m.pointer(second), m.pointer("slope"), m.pointer("curve")}
	total := m.zeros(1)
	m.overRows(m.length("eta"), m.interleave(), at, func() {
		slope, curve := term(at[0], at[1], at[2], func(value vector) {
			for _, r := range value {
				m.VADDPD(r, total[0], total[0])
			}
		})
		m.store(at[3], slope)
		m.store(at[4], curve)
	})
	m.result(m.reduce(m.VADDPD, total))
}

func (m *machine) logistic() {
	m.likelihood("successes", "failures", func(eta, successes, failures operand.Mem, add func(vector)) (slope, curve vector) {
		e := m.decay(m.load(eta))
		l := m.log1p(e)
		x := m.load(eta)
		value := m.mul(m.sub(l, m.atMost(0, x)), m.load(successes))
		m.addProduct(value, m.add(l, m.atLeast(0, x)), m.load(failures))
		add(value)

		small, large := m.probabilities(e)
		p, q := m.pick(x, less, 0, small, large), m.pick(x, less, 0, large, small)
		s, f := m.load(successes), m.load(failures)
		slope = m.mul(f, p)
		m.subProduct(slope, s, q)
		return slope, m.mul(m.mul(m.add(s, f), p), q)
	})
}

func (m *machine) sigmoids() {
	at := []operand.Mem{m.pointer("eta"), m.pointer("successes"), m.pointer("failures"), m.pointer("small"), m.pointer("curve")}
	m.overRows(m.length("eta"), m.interleave(), at, func() {
		small, large := m.probabilities(m.decay(m.load(at[0])))
		m.store(at[3], small)
		m.store(at[4], m.mul(m.mul(m.add(m.load(at[1]), m.load(at[2])), small), large))
	})
}

// probabilities returns the sigmoids of -|x| and |x|, given decay(x).
func (m *machine) probabilities(e vector) (small, large vector) {
	large = m.div(m.number(1), m.add(e, m.number(1)))
	return m.mul(e, large), large
}

func (m *machine) poisson() {
	m.likelihood("counts", "weights", func(eta, counts, weights operand.Mem, add func(vector)) (slope, curve vector) {
		x := m.load(eta)
		rate := m.exp(x)
		w := m.load(weights)
		curve = m.pick(w, equal, 0, m.number(0), m.mul(w, rate))
		y := m.load(counts)
		m.update(m.VFNMADD213PD, x, y, curve) // x = curve - y x
		add(x)
		return m.sub(curve, y), curve
	})
}

func (m *machine) abs(x vector) vector { return m.apply(m.VANDPD, x, m.bits(signBit-1)) }

func (m *machine) magnitude() {
	v, sum := m.pointer("v"), m.zeros(m.interleave())
	m.overRows(m.length("v"), len(sum), []operand.Mem{v}, func() { m.update(m.VADDPD, sum, sum[:m.width], m.abs(m.load(v))) })
	m.result(m.reduce(m.VADDPD, sum))
}

func (m *machine) shift() {
	column, c := m.pointer("column"), m.broadcast(m.scalar("c"))
	width := m.interleave()
	largest, sum, squares := m.zeros(width), m.zeros(width), m.zeros(width)
	m.overRows(m.length("column"), width, []operand.Mem{column}, func() {
		v := m.sub(m.load(column), c)
		m.store(column, v)
		m.clearDead(v)
		m.update(m.VADDPD, sum, sum[:m.width], v)
		m.addProduct(squares, v, v)
		m.update(m.VMAXPD, largest, largest[:m.width], m.abs(v))
	})
	m.result(m.reduce(m.VMAXPD, largest), m.reduce(m.VADDPD, sum), m.reduce(m.VADDPD, squares))
}
