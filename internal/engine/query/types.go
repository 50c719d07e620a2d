// Package query answers questions about a certified fit: intervals, contrasts, predictions, comparisons and draws.
package query

import "laplaced/internal/matrix"

// Interval is a lower and an upper end. An end that does not exist or cannot be proved is infinite.
type Interval [2]float64

// Estimate is a quantity at the mode, with the Gaussian's interval and, on request, one proved for the true posterior.
type Estimate struct {
	Value     float64 // infinite if it overflows
	Interval  Interval
	Certified *Interval
}

// Transformed is an Estimate on another scale: odds_ratio, rate_ratio, probability, rate or mean.
type Transformed struct {
	Scale string
	Estimate
}

// Parameter summarises one parameter, or one linear combination of them.
type Parameter struct {
	Name string
	Estimate
	SD          float64
	Transformed []Transformed
}

// Contrast asks about a linear combination, given as Terms by name or as Weights by position.
type Contrast struct {
	Name      string
	Terms     map[string]float64
	Weights   []float64
	Threshold float64
}

// ContrastAnswer adds the probability of exceeding the threshold: the Gaussian's, and bounds on the true posterior's.
type ContrastAnswer struct {
	Parameter
	Threshold   float64
	Probability float64
	Bounds      Interval
}

// Predict asks about new rows of a regression. X has the model's columns, without the intercept, and is overwritten.
type Predict struct {
	X                *matrix.Matrix
	Offset, Exposure []float64
}

// Prediction describes one new row.
type Prediction struct {
	Linear, SD       float64
	LinearInterval   Interval
	Mean             float64 // of the response, averaged over the Gaussian; infinite if it overflows
	ResponseInterval Interval
	Bounds           *Interval // on the true posterior mean of a probability
}

// Compare asks which arm of an independent family is best.
type Compare struct {
	Baseline string // default: the first arm
	Lowest   bool   // the best arm has the lowest mean, not the highest
}

// Arm is one arm of a comparison. Difference is mean - baseline's mean and Lift is mean / baseline's mean - 1;
// the baseline has neither.
type Arm struct {
	Name             string
	ProbabilityBest  float64
	Bounds           Interval
	Difference, Lift *Estimate
}
