package bulk

import (
	"encoding/binary"
	"math"

	"laplaced/internal/bulk/stream"
	"laplaced/internal/matrix"
)

const (
	blockRows   = matrix.BlockRows
	blockStride = blockRows + 8 // an odd number of cache lines
	sliceBytes  = 24

	// A Text payload is a page's number, then an offset into it.
	offsetBits = 32
	pageBytes  = 1 << 20
)

// Frame holds the cells of a table by column, for package table.
type Frame struct {
	rows    int
	names   []string
	index   map[string]int
	columns []Column // a block is nil where no row had the column yet
	pages   [][]byte // texts, each after its length
}

// Column is the cells of one column, as float64, in blocks like those of a matrix.
type Column [][]float64

// At returns the cell of row i.
func (c Column) At(i int) Cell { return Cell(c[i/blockRows][i%blockRows]) }

// Rows returns the number of rows.
func (f *Frame) Rows() int { return f.rows }

// Names returns the names of the columns.
func (f *Frame) Names() []string { return f.names }

// AddColumn adds a column, missing in the rows so far.
func (f *Frame) AddColumn(name string) {
	if f.index == nil {
		f.index = map[string]int{}
	}
	f.index[name], f.names, f.columns = len(f.names), append(f.names, name), append(f.columns, nil)
}

// Column returns the named column, not a copy, or nil if no row has it.
func (f *Frame) Column(name string, limits Limits) (Column, error) {
	j, ok := f.index[name]
	if !ok {
		return nil, nil
	}
	for b := 0; b*blockRows < f.rows; b++ {
		if err := f.allocate(b, j, j+1, limits); err != nil {
			return nil, err
		}
		f.columns[j][b] = f.columns[j][b][:min(blockRows, f.rows-b*blockRows)]
	}
	return f.columns[j], nil
}

// Text returns the text of a Text cell, not a copy.
func (f *Frame) Text(c Cell) []byte {
	page := f.pages[c.Payload()>>offsetBits][c.Payload()&(1<<offsetBits-1):]
	length, n := binary.Uvarint(page)
	return page[n : n+int(length)]
}

// Release frees the cells.
func (f *Frame) Release() { *f = Frame{rows: f.rows} }

// ReleaseBlock frees block b of every column.
func (f *Frame) ReleaseBlock(b int) {
	for _, column := range f.columns {
		if b < len(column) {
			column[b] = nil
		}
	}
}

// Append adds the rows of a piece, whose cells belong to the first columns.
func (f *Frame) Append(p *stream.Piece, limits Limits) error {
	if err := f.keepTexts(p, limits); err != nil {
		return err
	}
	width := len(p.Values) / p.Rows
	for done := 0; done < p.Rows; {
		b, from := f.rows/blockRows, f.rows%blockRows
		rows := min(blockRows-from, p.Rows-done)
		if err := f.allocate(b, 0, width, limits); err != nil {
			return err
		}
		for j, column := range f.columns[:width] {
			matrix.Gather(column[b][from:from+rows], p.Values[done*width+j:], width)
		}
		done, f.rows = done+rows, f.rows+rows
	}
	return nil
}

var missingBlock = func() (block [blockRows]float64) {
	for i := range block {
		block[i] = float64(Box(Missing, 0))
	}
	return block
}()

// allocate makes sure that block b exists in columns from to to-1. Columns gain a block from left to right, so those
// that lack it are the last.
func (f *Frame) allocate(b, from, to int, limits Limits) error {
	first, headers := to, 0
	for first > from && (len(f.columns[first-1]) <= b || f.columns[first-1][b] == nil) {
		first--
		headers += max(0, b+1-len(f.columns[first]))
	}
	if err := limits.Take((to-first)*blockStride*8 + 2*headers*sliceBytes); err != nil {
		return err
	}
	slab := make([]float64, (to-first)*blockStride)
	for j := first; j < to; j++ {
		for len(f.columns[j]) <= b {
			f.columns[j] = append(f.columns[j], nil)
		}
		f.columns[j][b], slab = slab[:blockRows], slab[blockStride:]
		copy(f.columns[j][b], missingBlock[:])
	}
	return nil
}

// keepTexts moves the texts of a piece to the pages, and points its cells there.
func (f *Frame) keepTexts(p *stream.Piece, limits Limits) error {
	if len(p.Text) == 0 {
		return nil
	}
	last := len(f.pages) - 1
	if last < 0 || len(p.Text) > cap(f.pages[last])-len(f.pages[last]) {
		size := max(len(p.Text), min(pageBytes, 1<<10<<min(len(f.pages), 16)))
		if err := limits.Take(size); err != nil {
			return err
		}
		f.pages, last = append(f.pages, make([]byte, 0, size)), last+1
	}
	start, tag := uint64(last)<<offsetBits|uint64(len(f.pages[last])), math.Float64bits(float64(Box(Text, 0)))>>payloadBits
	f.pages[last] = append(f.pages[last], p.Text...)
	for i, v := range p.Values {
		if bits := math.Float64bits(v); bits>>payloadBits == tag {
			p.Values[i] = math.Float64frombits(bits + start)
		}
	}
	return nil
}
