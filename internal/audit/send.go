package audit

import (
	"context"
	"slices"

	"laplaced/internal/audit/problem"
	"laplaced/internal/engine"
	"laplaced/internal/engine/model"
	"laplaced/internal/engine/query"
	"laplaced/internal/matrix"
)

// Engine answers a request.
type Engine func(ctx context.Context, r problem.Request) (*engine.Answer, error)

// Send is the Engine that the service uses, on one core.
func Send(ctx context.Context, r problem.Request) (*engine.Answer, error) {
	spec, prior, options := Translate(r)
	options.Workers = 1
	return engine.Approximate(ctx, spec, prior, options)
}

// Translate copies a request into the engine's types, which the engine may overwrite.
func Translate(r problem.Request) (model.Spec, model.Prior, engine.Options) {
	p := r.Prior
	prior := model.Prior{Type: model.PriorType(p.Type), Mean: p.Mean, SD: p.SD, Covariance: copied(p.Covariance), Precision: copied(p.Precision),
		DF: p.DF, Scale: p.Scale, ScaleMatrix: copied(p.ScaleMatrix), Alpha: p.Alpha, Beta: p.Beta, Shape: p.Shape, Rate: p.Rate}
	for _, numbers := range []*model.Numbers{&prior.Mean, &prior.SD, &prior.Scale, &prior.Alpha, &prior.Beta, &prior.Shape, &prior.Rate} {
		*numbers = slices.Clone(*numbers)
	}
	options := engine.Options{Level: r.Level, Seed: r.Seed, AllBounds: r.Include.AllBounds,
		CertifiedIntervals: r.Include.CertifiedIntervals, SampledBound: r.Include.SampledBound}
	for _, c := range r.Contrasts {
		options.Contrasts = append(options.Contrasts, query.Contrast{Name: c.Name, Weights: slices.Clone(c.Weights), Threshold: c.Threshold})
	}
	if r.Predict != nil {
		options.Predict = &query.Predict{X: copied(r.Predict.X), Offset: slices.Clone(r.Predict.Offset)}
	}
	if r.Compare != nil {
		options.Compare = &query.Compare{Lowest: r.Compare.Best == "lowest"}
	}
	return spec(r.Model), prior, options
}

func spec(m problem.Model) model.Spec {
	switch m.Type {
	case problem.Multinomial:
		return &model.Multinomial{Counts: slices.Clone(m.Counts)}
	case problem.Family:
		family := &model.ExponentialFamily{Family: m.Family, Observations: copied(m.Observations)}
		if m.Summary != nil {
			family.Summary = &model.Summary{N: slices.Clone(m.Summary.N), Sum: slices.Clone(m.Summary.Sum)}
		}
		return family
	}
	return &model.Regression{Link: model.Link(m.Type), X: copied(m.X), Y: slices.Clone(m.Y), Trials: slices.Clone(m.Trials),
		Exposure: slices.Clone(m.Exposure), Weights: slices.Clone(m.Weights), Offset: slices.Clone(m.Offset), Names: m.Names, Intercept: m.Intercept}
}

func copied(rows [][]float64) *matrix.Matrix {
	if rows == nil {
		return nil
	}
	return matrix.FromRows(rows)
}
