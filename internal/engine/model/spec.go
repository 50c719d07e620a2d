// Package model checks a likelihood and a prior and turns them into a posterior in working coordinates.
package model

import (
	"laplaced/internal/engine/kernel"
	"laplaced/internal/matrix"
)

// Spec is a likelihood with its data, as yet unchecked: a *Regression, a *Multinomial or an *ExponentialFamily.
// Optional fields are nil when left out. Every number in a Spec or a Prior must be finite.
type Spec interface {
	// Shape gives the size of the problem without reading or allocating for it.
	Shape() Shape
	build(run *kernel.Runner, prior Prior) (*Model, error)
}

// Shape is the size of a problem.
type Shape struct {
	Rows       int  // terms of the likelihood
	Parameters int  // as returned
	Dense      bool // the rows form a Rows x Parameters matrix
	Lifted     bool // a categorical family, whose certificate needs a full matrix under a Gaussian or t prior
}

// Numbers is one number for all, or one each.
type Numbers []float64

// Link names a regression.
type Link string

// The regressions.
const (
	Logistic Link = "logistic_regression"
	Poisson  Link = "poisson_regression"
)

// Regression is a logistic or Poisson regression. Building it overwrites X and the vectors, to save a second copy.
type Regression struct {
	Link      Link
	X         *matrix.Matrix // without the intercept; with no rows, Names gives the number of columns
	Y         []float64      // 0/1 or -1/+1, successes with Trials, or counts
	Trials    []float64      // logistic only
	Exposure  []float64      // Poisson only
	Weights   []float64
	Offset    []float64
	Names     []string // of the columns of X; default x1, x2, ...
	Intercept *bool    // default true
}

// Multinomial is one vector of counts; its parameters are the probabilities.
type Multinomial struct {
	Counts []float64
	Names  []string
}

// ExponentialFamily is a sample from a named family, given as Observations or as a Summary.
type ExponentialFamily struct {
	Family       string
	Observations *matrix.Matrix // a row each; a plain list is one column
	Summary      *Summary
	Names        []string
}

// Summary is the sum of the sufficient statistic over N observations.
type Summary struct {
	N   Numbers
	Sum []float64
}

// PriorType names a prior.
type PriorType string

// The priors.
const (
	Flat              PriorType = "flat"
	Gaussian          PriorType = "gaussian"
	StudentT          PriorType = "student_t"
	WeaklyInformative PriorType = "weakly_informative"
	Dirichlet         PriorType = "dirichlet"
	Beta              PriorType = "beta"
	Gamma             PriorType = "gamma"
)

// Prior is a prior, as yet unchecked. Only the fields of its Type are read. The zero value is flat.
type Prior struct {
	Type                  PriorType
	Names                 []string       // gaussian, student_t
	Mean                  Numbers        // gaussian, student_t
	SD                    Numbers        // gaussian
	Covariance, Precision *matrix.Matrix // gaussian
	DF                    float64        // student_t
	Scale                 Numbers        // student_t
	ScaleMatrix           *matrix.Matrix // student_t
	Alpha                 Numbers        // dirichlet, beta
	Beta                  Numbers        // beta
	Shape, Rate           Numbers        // gamma
}

// Shape implements Spec.
func (r *Regression) Shape() Shape {
	columns := len(r.Names)
	if r.X != nil && r.X.Rows() > 0 {
		columns = r.X.Cols()
	}
	if r.Intercept == nil || *r.Intercept {
		columns++
	}
	return Shape{Rows: len(r.Y), Parameters: columns, Dense: true}
}

// Shape implements Spec.
func (m *Multinomial) Shape() Shape { return Shape{Rows: len(m.Counts), Parameters: len(m.Counts)} }
