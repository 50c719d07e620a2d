// Package engine fits a Laplace approximation, certifies it and answers questions about it.
package engine

import (
	"context"
	"errors"

	"laplaced/internal/engine/model"
)

// Approximate fits, certifies and queries one model. Its error is a *model.Error, or the context's.
func Approximate(ctx context.Context, spec model.Spec, prior model.Prior, options Options) (*Answer, error) {
	return nil, errors.ErrUnsupported
}
