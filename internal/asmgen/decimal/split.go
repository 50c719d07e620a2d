package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// split finds the tokens of 64 bytes at a time, as in simdjson (Langdale and Lemire, 2019).
func (m *machine) split() {
	edges, shape := m.pointer("edges"), m.pointer("shape")
	text, left := operand.Mem{Base: m.Load(m.Param("text").Base(), m.GP64())}, m.Load(m.Param("text").Len(), m.GP64())
	by, counting := m.pointer("by"), m.load(m.counting())
	spaces, marks, stop := m.vector(m.VBROADCASTI32X4, by), m.vector(m.VBROADCASTI32X4, by.Offset(16)), m.vector(m.VPBROADCASTB, by.Offset(32))
	offset, carry := m.words(0), m.GP64()
	m.XORQ(carry, carry)

	m.Label("block")
	block := m.load(text)
	isMark := m.within(marks, block)
	mark, token := m.bitsOf(isMark), m.bitsOf(m.mask(func(o ...operand.Op) { m.KORQ(o[0], o[1], o[2]) }, isMark, m.within(spaces, block)))
	m.NOTQ(token)
	after, kept := m.GP64(), m.GP64() // the bytes that follow one of a token; the marks and the tokens' first bytes
	m.LEAQ(operand.Mem{Base: carry, Index: token, Scale: 2}, after)
	m.ANDNQ(token, after, kept)
	m.ORQ(mark, kept)
	m.XORQ(token, after)
	m.SHRQ(operand.U8(63), token)
	m.MOVQ(token, carry)

	places := m.compress(counting, after)
	upper := m.YMM()
	m.VEXTRACTI64X4(operand.U8(1), places, upper)
	for i, half := range []operand.Op{places.AsY(), upper} {
		m.VMOVDQU64(m.vector(m.VPADDW, offset, m.vector(m.VPMOVZXBW, half)), edges.Offset(64*i))
	}
	m.skip(edges, after, 2)
	m.VMOVDQU64(m.compress(m.vector(m.VPBLENDMB, block, m.bytes('0'), isMark), kept), shape)
	m.skip(shape, kept, 1)

	stops := m.mask(m.VPCMPEQB, stop, block)
	m.KORTESTQ(stops, stops)
	m.JNE(operand.LabelRef("done"))
	m.VPADDW(m.words(0x0040004000400040), offset, offset)
	m.ADDQ(operand.I8(64), text.Base)
	m.SUBQ(operand.I8(64), left)
	m.JGT(operand.LabelRef("block"))

	m.Label("done")
	m.SUBQ(m.pointer("shape").Base, shape.Base)
	m.SUBQ(m.pointer("edges").Base, edges.Base)
	m.SHRQ(operand.U8(1), edges.Base)
	m.Store(edges.Base, m.ReturnIndex(0))
	m.Store(shape.Base, m.ReturnIndex(1))
}

// within looks each byte up in a set by its low four bits.
func (m *machine) within(set, block operand.Op) reg.OpmaskVirtual {
	return m.mask(m.VPCMPEQB, block, m.vector(m.VPSHUFB, block, set))
}

func (m *machine) bitsOf(k operand.Op) reg.GPVirtual {
	bits := m.GP64()
	m.KMOVQ(k, bits)
	return bits
}

// compress moves the chosen bytes to the front.
func (m *machine) compress(v operand.Op, chosen reg.Register) reg.VecVirtual {
	k, packed := m.K(), m.ZMM()
	m.KMOVQ(chosen, k)
	m.VPCOMPRESSB_Z(v, k, packed)
	return packed
}

// skip moves a pointer past one element for each bit.
func (m *machine) skip(at operand.Mem, bits reg.Register, size uint8) {
	count := m.GP64()
	m.POPCNTQ(bits, count)
	m.LEAQ(at.Idx(count, size), at.Base)
}
