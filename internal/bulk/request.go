// Package bulk reads and writes the large arrays of the JSON API.
//
// A request is read in one pass and never held. Its matrices, vectors and table rows are lifted out of the stream, and
// the small remainder is left for a strict decoder.
//
// Errors are a *model.Error for a fault in the input, a *LimitError, or, unchanged, the error of the reader, of the
// context or of Limits.Reserve.
package bulk

import (
	"context"
	"errors"
	"io"

	"laplaced/internal/matrix"
)

// Request is a JSON request with its bulk values lifted out. Each is nil if the request left it out or sent null, and
// is not nil if it sent []. A matrix with no rows has no columns.
type Request struct {
	// Skeleton is the rest of the document: well-formed JSON without white space, with [] in place of each lifted value.
	// Unknown and repeated fields are left for its decoder to find.
	Skeleton []byte

	X                                  *matrix.Matrix // /model/x; booleans are 0 and 1
	Observations                       *matrix.Matrix // /model/observations; likewise, and a plain list is one column
	Y                                  []float64      // /model/y; booleans are 0 and 1
	Trials, Weights, Offset, Exposure  []float64      // under /model
	TableRows                          *Frame         // /model/table/rows
	PredictX                           *matrix.Matrix // /predict/x; booleans are 0 and 1
	PredictOffset, PredictExposure     []float64      // under /predict
	PredictRows                        *Frame         // /predict/rows
	Covariance, Precision, ScaleMatrix *matrix.Matrix // under /prior
	DesignCovariance                   *matrix.Matrix // /scenario/design_covariance
}

// Batch is a body of the form {"requests": [...]}.
type Batch struct {
	Skeleton []byte // the outer document, with [] in place of the requests
	Items    []Item
}

// Item is one request of a batch, or the reason why it fails alone.
type Item struct {
	Request *Request // nil if Err is not
	Err     error    // a *model.Error or a *LimitError, whose Path starts at the item: {"model", "x", 1}
}

// Read reads one request to the end of r. A byte-order mark may precede it.
func Read(ctx context.Context, r io.Reader, limits Limits) (*Request, error) {
	return nil, errors.ErrUnsupported
}

// ReadBatch reads a batch to the end of r. Malformed JSON, a refused reservation and any limit but that on columns fail
// the whole batch, with a Path that starts at the document: {"requests", 2, "model"}.
func ReadBatch(ctx context.Context, r io.Reader, limits Limits) (*Batch, error) {
	return nil, errors.ErrUnsupported
}
