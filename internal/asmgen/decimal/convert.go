package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// convert reads eight tokens at a time, one to a lane.
func (m *machine) convert() {
	values, count := operand.Mem{Base: m.Load(m.Param("values").Base(), m.GP64())}, m.Load(m.Param("values").Len(), m.GP64())
	text, edges, all := m.pointer("text"), m.pointer("edges"), m.GP64()
	m.MOVQ(operand.U32(0xff), all)

	m.Label("eight")
	pairs := m.vector(m.VPMOVZXWD, edges)
	length := m.vector(m.VPSUBQ, m.vector(m.VPANDQ, m.words(0xffff), pairs), m.vector(m.VPSRLQ, operand.U8(32), pairs))
	n := m.read(m.firstWords(text, edges), m.vector(m.VPSLLQ, operand.U8(3), length))
	value := m.quotient(n)
	m.VPORQ(m.words(1<<63), value, n.negative, value)
	m.VMOVDQU64(m.vector(m.VPBLENDMQ, value, m.floats(math.NaN()), n.valid), values)
	m.ANDQ(m.bitsOf(n.valid), all)
	m.ADDQ(operand.I8(32), edges.Base)
	m.ADDQ(operand.I8(64), values.Base)
	m.SUBQ(operand.I8(8), count)
	m.JGT(operand.LabelRef("eight"))

	missed := m.GP8()
	m.CMPQ(all, operand.U32(0xff))
	m.SETNE(missed)
	m.Store(missed, m.ReturnIndex(0))
}

// firstWords gives the first 24 bytes of eight tokens, as three registers of words. It reads 32 bytes of each.
func (m *machine) firstWords(text, edges operand.Mem) [3]reg.VecVirtual {
	token := func(i int) operand.Mem {
		start := m.GP64()
		m.MOVWQZX(edges.Offset(4*i), start)
		return text.Idx(start, 1)
	}
	two := func(i, j int) reg.VecVirtual {
		pair := m.ZMM()
		m.VMOVDQU64(token(i), pair.AsY())
		m.VINSERTI64X4(operand.U8(1), token(j), pair, pair)
		return pair
	}
	a, b, c, d := two(0, 2), two(1, 3), two(4, 6), two(5, 7)
	low, high := m.vector(m.VPUNPCKLQDQ, b, a), m.vector(m.VPUNPCKLQDQ, d, c)
	const even, odd operand.U8 = 0x88, 0xdd // of the 128-bit lanes
	return [3]reg.VecVirtual{
		m.vector(m.VSHUFI64X2, even, high, low),
		m.vector(m.VSHUFI64X2, even, m.vector(m.VPUNPCKHQDQ, d, c), m.vector(m.VPUNPCKHQDQ, b, a)),
		m.vector(m.VSHUFI64X2, odd, high, low),
	}
}

// number is digits / 10^decimals in the lanes that are valid.
type number struct {
	digits, decimals reg.VecVirtual
	negative, valid  reg.OpmaskVirtual
}

// require narrows the valid lanes to those where a stands in the relation to b, as signed numbers.
func (m *machine) require(n number, a operand.Op, relation operand.U8, b operand.Op) {
	m.VPCMPQ(relation, b, a, n.valid, n.valid)
}

// read checks the grammar and sums the digits of tokens, whose lengths are in bits. A point must lie in the first word.
func (m *machine) read(words [3]reg.VecVirtual, length reg.VecVirtual) number {
	n := number{valid: m.mask(m.VPCMPQ, less, m.words(8*24+1), length)}
	first := m.vector(m.VPANDQ, m.words(0xff), words[0])
	n.negative = m.mask(m.VPCMPEQQ, m.words('-'), first)
	// Digits become their values and the sign a zero. Shifting the token's end to the top drops what follows it.
	var beyond [3]reg.VecVirtual // bits of the token from each word on
	for k := range words {
		words[k] = m.vector(m.VPXORQ, m.bytes('0'), words[k])
		beyond[k] = m.vector(m.VPSUBUSW, m.words(uint64(64*k)), length)
	}
	lead := m.vector(m.VPANDQ, m.words(0xff), words[0])
	m.VPANDQ(m.words(0xff00), words[0], n.negative, lead)
	m.VPANDQ(m.words(^uint64(0xff)), words[0], n.negative, words[0])
	for k := range words {
		words[k] = m.vector(m.VPSLLVQ, m.vector(m.VPSUBUSW, beyond[k], m.words(64)), words[k])
	}

	// The bytes before the first point move up over it.
	points := m.vector(func(o ...operand.Op) { m.VPMOVM2B(o[0], o[1]) }, m.mask(m.VPCMPEQB, m.bytes('.'^'0'), words[0]))
	pointed := m.mask(m.VPTESTMQ, points, points)
	before := m.vector(m.VPANDNQ, m.vector(m.VPSUBQ, m.words(1), points), points)
	through := m.vector(m.VPORQ, m.words(0xff), m.vector(m.VPSLLQ, operand.U8(8), before))
	const choose operand.U8 = 0xca // the second operand where the first has a one, and the third elsewhere
	m.VPTERNLOGQ(choose, words[0], m.vector(m.VPSLLQ, operand.U8(8), words[0]), through)
	m.VMOVDQA64(through, pointed, words[0])

	fraction := m.ZMM() // in bits, with the point
	m.VPADDQ_Z(beyond[1], m.vector(m.VPLZCNTQ, before), pointed, fraction)
	whole := m.vector(m.VPSUBQ, fraction, length)
	m.VPSUBQ(m.words(8), whole, n.negative, whole)
	m.require(n, fraction, notEqual, m.words(8))
	m.require(n, whole, greater, m.words(0))
	n.decimals = m.vector(m.VPSRLQ, operand.U8(3), m.vector(m.VPSUBUSW, m.words(8), fraction))
	leadingZero := m.mask(m.VPCMPQ, greater, m.words(8), whole, m.mask(m.VPTESTNMQ, lead, lead))
	m.KANDNB(n.valid, leadingZero, n.valid)
	excess := m.vector(m.VPSUBUSB, m.bytes(9), m.vector(m.VPMAXUB, words[2], m.vector(m.VPMAXUB, words[1], words[0])))
	m.VPTESTNMQ(excess, excess, n.valid, n.valid)

	n.digits = m.sumDigits(words[0])
	for k := 1; k < 3; k++ {
		count := m.vector(m.VPSRLQ, operand.U8(3), m.vector(m.VPMINUW, m.words(64), beyond[k]))
		if k == 2 { // at most 19 digits in all
			m.require(n, n.digits, less, m.lookup(count, func(i int) uint64 { return uint64(math.Pow10(min(18, 19-i))) }))
		}
		scale := m.lookup(count, func(i int) uint64 { return uint64(math.Pow10(i)) })
		n.digits = m.vector(m.VPADDQ, m.sumDigits(words[k]), m.vector(m.VPMULLQ, scale, n.digits))
	}
	return n
}

// sumDigits reads the eight digits of each word, in pairs, fours and eights.
func (m *machine) sumDigits(word operand.Op) reg.VecVirtual {
	fours := m.vector(m.VPMADDWD, m.words(0x0001006400010064), m.vector(m.VPMADDUBSW, m.words(0x010a010a010a010a), word))
	return m.vector(m.VPADDQ, m.vector(m.VPSRLQ, operand.U8(32), fours), m.vector(m.VPMULUDQ, m.words(10000), fours))
}

// quotient rounds digits / p, where p = 10^decimals is exact up to 22 decimals. With digits = high + low, q = high/p to
// two roundings and r = (high - qp + low)/p to four, q + r is within 2^-100 q of the truth. Rounding is monotone, so if
// r moved 2^-90 q either way gives one float, that is the nearest. If not, as at a tie, the lane is not valid.
func (m *machine) quotient(n number) reg.VecVirtual {
	m.require(n, n.decimals, less, m.words(23))
	power := func(index operand.Op, unit int) operand.Op {
		return m.vector(m.VPERMPD, m.table(func(i int) uint64 { return math.Float64bits(math.Pow10(unit * i)) }), index)
	}
	p := m.vector(m.VMULPD, power(n.decimals, 1), power(m.vector(m.VPSRLQ, operand.U8(3), n.decimals), 8))
	inverse := m.vector(m.VDIVPD, p, m.floats(1))
	high := m.vector(m.VCVTUQQ2PD, n.digits)
	low := m.vector(m.VCVTQQ2PD, m.vector(m.VPSUBQ, m.vector(m.VCVTPD2UQQ, high), n.digits))
	q := m.vector(m.VMULPD, inverse, high)
	m.VFNMADD231PD(p, q, high)
	rest, doubt := m.vector(m.VADDPD, low, high), m.vector(m.VMULPD, m.floats(0x1p-90), q)
	above := m.vector(m.VMOVAPD, doubt)
	m.VFMADD231PD(inverse, rest, above)
	m.VFMSUB231PD(inverse, rest, doubt)
	value := m.vector(m.VADDPD, above, q)
	m.require(n, value, equal, m.vector(m.VADDPD, doubt, q))
	return value
}
