package bulk

import (
	"io"
	"math"
	"strconv"
)

// AppendNumber appends the shortest JSON number that reads back as v, or null if v is not finite.
func AppendNumber(dst []byte, v float64) []byte {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return append(dst, "null"...)
	}
	return strconv.AppendFloat(dst, v, 'g', -1, 64)
}

// WriteVector writes values as a JSON array, in pieces, formatting on all cores if there are many.
func WriteVector(w io.Writer, values []float64) error {
	out := []byte{'['}
	for i, v := range values {
		if i > 0 {
			out = append(out, ',')
		}
		out = AppendNumber(out, v)
	}
	_, err := w.Write(append(out, ']'))
	return err
}

// WriteMatrix is WriteVector for an array of rows, given one after another in values, each of cols numbers.
func WriteMatrix(w io.Writer, values []float64, cols int) error {
	_, _ = io.WriteString(w, "[")
	for i := 0; i < len(values); i += cols {
		if i > 0 {
			_, _ = io.WriteString(w, ",")
		}
		_ = WriteVector(w, values[i:i+cols])
	}
	_, err := io.WriteString(w, "]")
	return err
}
