// Package table turns named columns, sent as JSON rows or as CSV, into a regression, and codes new rows the same way.
//
// Errors are those of package bulk. A Path starts at the request: {"model", "table", "rows", 3, "age"}.
package table

import (
	"context"
	"errors"
	"io"

	"laplaced/internal/bulk"
	"laplaced/internal/engine/model"
	"laplaced/internal/engine/query"
)

// Description says which columns make the model and how they are read. It is checked here. Optional fields are zero.
type Description struct {
	Link                              model.Link
	Response                          string
	Features                          []string
	Trials, Weights, Offset, Exposure string
	Positive                          any // a string, float64 or bool
	Categorical                       []string
	Levels                            map[string][]any // each a string, float64 or bool
	DropMissing                       bool             // on_missing is "drop"
}

// Design is a coded table.
type Design struct {
	Regression  *model.Regression // Intercept is left for the caller to set
	RowsDropped int
}

// FromRows codes JSON rows, and uses them up.
func FromRows(ctx context.Context, d Description, rows *bulk.Frame, limits bulk.Limits) (*Design, error) {
	return nil, errors.ErrUnsupported
}

// FromCSV reads and codes a CSV file, in one pass to the end of r.
func FromCSV(ctx context.Context, d Description, r io.Reader, limits bulk.Limits) (*Design, error) {
	return nil, errors.ErrUnsupported
}

// Hold reads a CSV file that arrives before its description into reserved memory, and returns a reader for FromCSV.
func Hold(ctx context.Context, r io.Reader, limits bulk.Limits) (io.Reader, error) {
	return nil, errors.ErrUnsupported
}

// Predict codes new rows like the table, and uses them up. If the table has an offset or an exposure column, the rows may
// have it too; where they do not, that field is nil, and the caller may fill it from predict.offset or predict.exposure.
func (d *Design) Predict(ctx context.Context, rows *bulk.Frame, limits bulk.Limits) (*query.Predict, error) {
	return nil, errors.ErrUnsupported
}

// Restate puts an engine error about the matrix form, such as one at {"model", "y", 17}, in terms of the table's rows
// and columns. It returns any other error unchanged.
func (d *Design) Restate(err error) error { return err }
