package matrix

import (
	"slices"
	"testing"
)

func TestGrowingKeepsEveryEntry(t *testing.T) {
	for _, cols := range []int{0, 1, 3} {
		m := New(0, cols)
		for _, rows := range []int{1, 7, 1, 0, 100, 147, 1, 600} {
			values := make([]float64, rows*cols)
			for k := range values {
				values[k] = float64(m.Rows()*cols + k)
			}
			m.AppendRows(rows, values)

			held := 0
			for _, block := range m.blocks {
				held += 8 * len(block)
			}
			if want := Bytes(m.Rows(), cols); held != want {
				t.Fatalf("%d x %d holds %d bytes, and Bytes says %d", m.Rows(), cols, held, want)
			}
		}
		m.PrependColumn()
		if m.Rows() != 857 || m.Cols() != cols+1 || m.Blocks() != 4 || m.Block(3).Rows != 89 {
			t.Fatalf("got %d x %d in %d blocks", m.Rows(), m.Cols(), m.Blocks())
		}
		for i, row := range m.ToRows() {
			for j := range m.Cols() {
				want := float64(i*cols + j - 1)
				if j == 0 {
					want = 0
				}
				if row[j] != want {
					t.Fatalf("entry (%d, %d) is %v, want %v", i, j, row[j], want)
				}
			}
		}
	}
}

func TestRowsAndColumns(t *testing.T) {
	m := FromRows([][]float64{{1, 2}, {3, 4}})
	m.Grow(1)
	m.SetRow(0, []float64{5, 6})
	row := make([]float64, 2)
	m.Row(1, row)
	if column := m.Block(0).Column(1); !slices.Equal(row, []float64{3, 4}) || !slices.Equal(column, []float64{6, 4, 0}) {
		t.Fatalf("row %v, column %v", row, column)
	}
}
