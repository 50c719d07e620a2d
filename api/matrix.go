package api

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Matrix is an array of rows, held flat: entry (i, j) is Data[i*Cols+j].
type Matrix struct {
	Rows, Cols int
	Data       []float64
}

// MatrixOf copies rows, which must be of equal length.
func MatrixOf(rows [][]float64) (*Matrix, error) {
	m := &Matrix{Rows: len(rows), Data: slices.Concat(rows...)}
	for i, row := range rows {
		if m.Cols = len(rows[0]); len(row) != m.Cols {
			return nil, fmt.Errorf("api: row %d has %d entries and row 0 has %d", i, len(row), m.Cols)
		}
	}
	return m, nil
}

// At returns entry (i, j).
func (m Matrix) At(i, j int) float64 { return m.Row(i)[j] }

// Row returns row i, not a copy.
func (m Matrix) Row(i int) []float64 { return m.Data[i*m.Cols : (i+1)*m.Cols] }

// MarshalJSON implements json.Marshaler.
func (m Matrix) MarshalJSON() ([]byte, error) {
	if m.Rows < 0 || m.Cols < 0 || len(m.Data) != m.Rows*m.Cols {
		return nil, fmt.Errorf("api: a %d x %d matrix has %d entries", m.Rows, m.Cols, len(m.Data))
	}
	if m.Data == nil {
		m.Data = []float64{} // so that a row of no columns is [], not null
	}
	rows := make([][]float64, m.Rows)
	for i := range rows {
		rows[i] = m.Row(i)
	}
	return json.Marshal(rows)
}

// UnmarshalJSON implements json.Unmarshaler.
func (m *Matrix) UnmarshalJSON(data []byte) error {
	var rows [][]float64
	if err := json.Unmarshal(data, &rows); err != nil {
		return err
	}
	flat, err := MatrixOf(rows)
	if err == nil {
		*m = *flat
	}
	return err
}
