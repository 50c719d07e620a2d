package bulk

// Frame holds an array of row objects by column, for package table.
type Frame struct{ rows int }

// Rows returns the number of rows.
func (f *Frame) Rows() int { return f.rows }
