package engine

import "laplaced/internal/engine/model"

// Cost estimates what Approximate needs beyond its input.
type Cost struct {
	Bytes       float64 // at the peak, the Answer included
	Work        float64 // in nanoseconds on one core, roughly
	SampledWork float64 // the sampled bracket's multiply-adds: draws x rows x parameters
}

// Estimate gives the cost from the shape alone, before anything is allocated.
func Estimate(spec model.Spec, prior model.Prior, options Options) Cost {
	shape := spec.Shape()
	n, d := float64(shape.Rows), float64(shape.Parameters)
	return Cost{Bytes: 8 * (10*n + 8*d*d + d*float64(options.Draws)), Work: n*(200+d*d/8) + d*d*d/10, SampledWork: float64(options.SampledBound) * n * d}
}
