package engine

import (
	"time"

	"laplaced/internal/engine/query"
)

// Options choose what is computed beside the mean, the covariance and the bound. The zero value asks for nothing more.
type Options struct {
	Level              float64 // of every interval, in (0, 1); default 0.95
	Seed               uint64
	AllBounds          bool // run the methods that cannot win too, and list them all
	CertifiedIntervals bool
	Precision          bool
	SampledBound       int // draws for the sampled bracket
	Draws              int
	Contrasts          []query.Contrast
	Predict            *query.Predict
	Compare            *query.Compare
	Workers            int // most goroutines that one pass may use; default GOMAXPROCS. It never changes the answer.
}

// Answer is a certified Laplace approximation. No number in it is NaN, and only those said to be may be infinite.
type Answer struct {
	Names       []string
	N           float64 // observations
	Dimension   int
	Mean        []float64
	Covariance  []float64 // row-major, len(Mean) square
	Precision   []float64 // the same shape, on request
	Certificate Certificate
	Parameters  []query.Parameter
	Familiar    map[string]float64 // normal: mean, sd, variance; gamma: shape, rate, scale, mean; beta: mean
	LogEvidence *Evidence
	Contrasts   []query.ContrastAnswer
	Predictions []query.Prediction
	Comparison  []query.Arm
	Draws       []float64 // row-major, len(Mean) to a row
	Warnings    []Warning
	Timing      Timing
}

// Certificate bounds the distance between the Gaussian as returned and the true posterior.
type Certificate struct {
	TV      float64
	Method  string  // evidence_gap, conjugate, enclosure, katsevich, katsevich_refined or trivial
	KL      float64 // bounds KL(Gaussian || posterior); infinite if there is no bound
	Bounds  []Bound // with Options.AllBounds
	Sampled *Sampled
}

// Bound is one method's bound or, if Reason is set, why it gives none.
type Bound struct {
	Method string
	TV     float64
	Reason string
}

// Sampled brackets the true distance, except with FailureProbability.
type Sampled struct {
	Lower, Upper       float64
	Draws              int
	FailureProbability float64
}

// Evidence is the log probability of the data. An end that cannot be proved is infinite.
type Evidence struct{ Laplace, Lower, Upper float64 }

// Warning is weak_certificate, mass_outside_domain, ill_conditioned or prior_only.
type Warning struct{ Code, Detail string }

// Timing splits the time that Approximate took.
type Timing struct{ Fit, Certify, Query time.Duration }
