package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (m *machine) integer(name string) reg.Register { return m.Load(m.Param(name), m.GP64()) }
func (m *machine) length(name string) reg.Register  { return m.Load(m.Param(name).Len(), m.GP64()) }

func (m *machine) pointer(name string) operand.Mem {
	return operand.Mem{Base: m.Load(m.Param(name).Base(), m.GP64())}
}

func (m *machine) scalar(name string) operand.Mem { return must(m.Param(name).Resolve()).Addr }

func (m *machine) result(values ...reg.Register) {
	for i, r := range values {
		m.VMOVSD(r, must(m.ReturnIndex(i).Resolve()).Addr)
	}
}

func (m *machine) clone(r reg.Register) reg.Register {
	c := m.GP64()
	m.MOVQ(r, c)
	return c
}

// cursor returns a copy of a pointer, to be moved.
func (m *machine) cursor(at operand.Mem) operand.Mem { return operand.Mem{Base: m.clone(at.Base)} }

func (m *machine) advance(floats int, pointers ...operand.Mem) {
	for _, at := range pointers {
		m.ADDQ(operand.I32(8*floats), at.Base)
	}
}

// strided addresses up to six columns that lie a stride apart.
type strided struct {
	operand.Mem
	times map[int]reg.Register // odd multiples of the stride, in bytes
}

func (m *machine) strided(pointer, stride string, count int) strided {
	s := strided{m.pointer(pointer), map[int]reg.Register{1: m.integer(stride)}}
	m.SHLQ(operand.U8(3), s.times[1])
	for odd := 3; odd < count; odd += 2 {
		s.times[odd] = m.GP64()
		m.LEAQ(operand.Mem{Base: s.times[1], Index: s.times[1], Scale: uint8(odd - 1)}, s.times[odd])
	}
	return s
}

func (s strided) column(j int) operand.Mem {
	if j == 0 {
		return s.Mem
	}
	power := j & -j
	return s.Idx(s.times[j/power], uint8(power))
}

func (m *machine) copyOf(s strided) strided { return strided{m.cursor(s.Mem), s.times} }

func (m *machine) skipColumns(s strided, count int) { m.LEAQ(s.column(count), s.Base) }

func (m *machine) label() string {
	m.labels++
	return fmt.Sprint("l", m.labels)
}

// countDown repeats body while n is at least need, taking step from n after each round.
func (m *machine) countDown(n reg.Register, need, step int, body func()) {
	loop, done := m.label(), m.label()
	m.CMPQ(n, operand.I8(need))
	m.JLT(operand.LabelRef(done))
	m.Label(loop)
	body()
	m.SUBQ(operand.I8(step), n)
	m.CMPQ(n, operand.I8(need))
	m.JGE(operand.LabelRef(loop))
	m.Label(done)
}

// inGroups uses up n in groups of the given size, and then one smaller group.
func (m *machine) inGroups(n reg.Register, size int, body func(size int)) {
	for ; size > 0; size-- {
		m.countDown(n, size, size, func() { body(size) })
	}
}

// overRows uses up n rows, in vectors of so many registers and then in single masked ones, and moves the pointers along.
func (m *machine) overRows(n reg.Register, width int, pointers []operand.Mem, body func()) {
	round := func() {
		body()
		m.advance(m.width*m.lanes, pointers...)
	}
	m.width, m.mask = width, nil
	m.countDown(n, width*m.lanes, width*m.lanes, round)
	m.countDown(n, 1, m.lanes, func() {
		m.width, m.mask = 1, m.firstLanes(n)
		round()
	})
}
