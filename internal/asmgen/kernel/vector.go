package main

import (
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"laplaced/internal/asmgen/assembly"
)

// machine emits code for one instruction set. This file holds the operations in which the two differ.
type machine struct {
	assembly.File
	name      string
	lanes     int
	labels    int
	constants map[uint64]operand.Mem

	// Set by overRows for the code that it encloses.
	width int        // registers to a vector
	mask  operand.Op // the live lanes of a partial vector, or nil
}

// vector is several registers treated as one. Each operation is emitted for all in turn, which hides its latency.
type vector []reg.VecVirtual

type instruction func(...operand.Op)

func (m *machine) wide() bool { return m.lanes == 8 }

// choose returns the size that suits the 32 registers of AVX-512 or the 16 of AVX2.
func (m *machine) choose(avx512, avx2 int) int {
	if m.wide() {
		return avx512
	}
	return avx2
}

func (m *machine) register() reg.VecVirtual {
	if m.wide() {
		return m.ZMM()
	}
	return m.YMM()
}

// build returns new registers, each set by emit.
func (m *machine) build(width int, emit func(i int, dst reg.VecVirtual)) vector {
	v := make(vector, width)
	for i := range v {
		v[i] = m.register()
		emit(i, v[i])
	}
	return v
}

func (m *machine) zeros(width int) vector {
	return m.build(width, func(_ int, dst reg.VecVirtual) { m.VXORPD(dst, dst, dst) })
}

// at returns register i. A vector of one register, such as a constant, stands for any width.
func (v vector) at(i int) reg.VecVirtual { return v[i%len(v)] }

func (m *machine) apply(op instruction, a, b vector) vector {
	return m.build(max(len(a), len(b)), func(i int, dst reg.VecVirtual) { op(b.at(i), a.at(i), dst) })
}

func (m *machine) add(a, b vector) vector { return m.apply(m.VADDPD, a, b) }
func (m *machine) sub(a, b vector) vector { return m.apply(m.VSUBPD, a, b) }
func (m *machine) mul(a, b vector) vector { return m.apply(m.VMULPD, a, b) }
func (m *machine) div(a, b vector) vector { return m.apply(m.VDIVPD, a, b) }

// atLeast and atMost keep a NaN in x.
func (m *machine) atLeast(bound float64, x vector) vector {
	return m.apply(m.VMAXPD, m.number(bound), x)
}
func (m *machine) atMost(bound float64, x vector) vector {
	return m.apply(m.VMINPD, m.number(bound), x)
}

func (m *machine) shiftBits(op instruction, x vector, n uint8) vector {
	return m.build(len(x), func(i int, dst reg.VecVirtual) { op(operand.U8(n), x[i], dst) })
}

// update emits an instruction that both reads and writes dst.
func (m *machine) update(op instruction, dst, a, b vector) {
	for i := range max(len(a), len(b)) {
		op(b.at(i), a.at(i), dst[i])
	}
}

func (m *machine) addProduct(dst, a, b vector) { m.update(m.VFMADD231PD, dst, a, b) }
func (m *machine) subProduct(dst, a, b vector) { m.update(m.VFNMADD231PD, dst, a, b) }

// Predicates of VCMPPD.
const (
	equal   operand.U8 = 0
	less    operand.U8 = 1
	notLess operand.U8 = 5 // true of a NaN
)

// pick returns yes where x stands in the relation to bound, and no elsewhere.
func (m *machine) pick(x vector, relation operand.U8, bound float64, yes, no vector) vector {
	limit := m.number(bound)[0]
	return m.build(len(x), func(i int, dst reg.VecVirtual) {
		if m.wide() {
			k := m.K()
			m.VCMPPD(relation, limit, x[i], k)
			m.VBLENDMPD(yes.at(i), no.at(i), k, dst)
		} else {
			m.VCMPPD(relation, limit, x[i], dst)
			m.VBLENDVPD(dst, yes.at(i), no.at(i), dst)
		}
	})
}

// magic is 1.5 * 2^52: adding it rounds to an integer, which is left in the low bits.
const magic = 0x1.8p52

// scale returns x 2^k for an integer k of at most 2044 in magnitude.
func (m *machine) scale(x, k vector) vector {
	if m.wide() {
		return m.apply(m.VSCALEFPD, x, k)
	}
	biased := m.add(m.mul(k, m.number(0.5)), m.number(magic+1023))
	x = m.mul(x, m.shiftBits(m.VPSLLQ, biased, 52))
	rest := m.sub(k, m.sub(biased, m.number(magic+1023)))
	return m.mul(x, m.shiftBits(m.VPSLLQ, m.add(rest, m.number(magic+1023)), 52))
}

// maskOnes is the number of all-ones words that start the table of constants. A vector of zeros follows them.
const maskOnes = 32

var table = operand.NewDataAddr(operand.NewStaticSymbol("constants"), 0)

func (m *machine) declareConstants() {
	m.constants = map[uint64]operand.Mem{}
	m.StaticGlobal(table.Symbol.Name)
	m.DataAttributes(attr.RODATA | attr.NOPTR)
	if !m.wide() {
		for range maskOnes {
			m.AppendDatum(operand.U64(math.MaxUint64))
		}
		for range m.lanes {
			m.AppendDatum(operand.U64(0))
		}
	}
}

func (m *machine) bits(word uint64) vector {
	if _, ok := m.constants[word]; !ok {
		m.constants[word] = table.Offset(8 * (m.choose(0, maskOnes+m.lanes) + len(m.constants)))
		m.AppendDatum(operand.U64(word))
	}
	return m.broadcast(m.constants[word])
}

func (m *machine) number(x float64) vector { return m.bits(math.Float64bits(x)) }

func (m *machine) broadcast(at operand.Mem) vector {
	return m.build(1, func(_ int, dst reg.VecVirtual) { m.VBROADCASTSD(at, dst) })
}

// firstLanes returns a mask of the first n lanes, for n from 1 to maskOnes. AVX2 keeps it in memory to spare a register.
func (m *machine) firstLanes(n reg.Register) operand.Op {
	r := m.GP64()
	if m.wide() {
		k := m.K()
		m.MOVQ(operand.I32(-1), r)
		m.BZHIQ(n, r, r)
		m.KMOVW(r.As32(), k)
		return k
	}
	back := m.clone(n)
	m.SHLQ(operand.U8(3), back)
	m.LEAQ(table.Offset(8*maskOnes), r)
	m.SUBQ(back, r)
	return operand.Mem{Base: r}
}

// load reads a vector, with zeros in the dead lanes.
func (m *machine) load(at operand.Mem) vector {
	return m.build(m.width, func(i int, dst reg.VecVirtual) {
		switch {
		case m.mask == nil:
			m.VMOVUPD(at.Offset(8*m.lanes*i), dst)
		case m.wide():
			m.VMOVUPD_Z(at, m.mask, dst)
		default:
			m.VMOVUPD(m.mask, dst)
			m.VMASKMOVPD(at, dst, dst)
		}
	})
}

func (m *machine) store(at operand.Mem, v vector) {
	for i, r := range v {
		switch {
		case m.mask == nil:
			m.VMOVUPD(r, at.Offset(8*m.lanes*i))
		case m.wide():
			m.VMOVUPD(r, m.mask, at)
		default:
			mask := m.register()
			m.VMOVUPD(m.mask, mask)
			m.VMASKMOVPD(r, mask, at)
		}
	}
}

// clearDead zeroes the dead lanes of v.
func (m *machine) clearDead(v vector) {
	switch {
	case m.mask == nil:
	case m.wide():
		m.VMOVAPD_Z(v[0], m.mask, v[0])
	default:
		m.VANDPD(m.mask, v[0], v[0])
	}
}

// fold combines a register's lanes down to four.
func (m *machine) fold(op instruction, r reg.VecVirtual) reg.VecVirtual {
	if !m.wide() {
		return r
	}
	half := m.YMM()
	m.VEXTRACTF64X4(operand.U8(1), r, half)
	op(r.AsY(), half, half)
	return half
}

// reduce combines all the lanes of v into the first of a 128-bit register.
func (m *machine) reduce(op instruction, v vector) reg.VecVirtual {
	for len(v) > 1 {
		v = m.apply(op, v[:len(v)/2], v[len(v)/2:])
	}
	four, two, one := m.fold(op, v[0]), m.XMM(), m.XMM()
	if m.wide() {
		m.VEXTRACTF64X2(operand.U8(1), four, two)
	} else {
		m.VEXTRACTF128(operand.U8(1), four, two)
	}
	op(four.AsX(), two, two)
	m.VUNPCKHPD(two, two, one)
	op(two, one, one)
	return one
}

// sums returns the totals of four registers as the lanes of a 256-bit one.
func (m *machine) sums(v vector) reg.VecVirtual {
	pair := func(a, b vector) reg.VecVirtual {
		return m.fold(m.VADDPD, m.add(m.apply(m.VUNPCKLPD, a, b), m.apply(m.VUNPCKHPD, a, b))[0])
	}
	ab, cd, low, high := pair(v[0:1], v[1:2]), pair(v[2:3], v[3:4]), m.YMM(), m.YMM()
	if m.wide() {
		m.VSHUFF64X2(operand.U8(0), cd, ab, low)
		m.VSHUFF64X2(operand.U8(3), cd, ab, high)
	} else {
		m.VPERM2F128(operand.U8(0x20), cd, ab, low)
		m.VPERM2F128(operand.U8(0x31), cd, ab, high)
	}
	m.VADDPD(high, low, low)
	return low
}
