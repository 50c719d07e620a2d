package truth

import (
	"math"
	"slices"
)

// newton returns Newton's step and the rows of a root of the inverse Hessian, or nil if that is not positive definite.
func (at *point) newton() (step vector, root square) {
	factor := at.hessian.cholesky()
	if factor == nil {
		return nil, nil
	}
	root = factor.inverse()
	return root.transposed().times(root.times(at.gradient)).scaled(one.neg()), root
}

// Laplace is the exact Laplace approximation, rounded to float64 in the parameters as returned.
type Laplace struct {
	Mean, Covariance []float64
	mode             *point
	of               *Posterior
}

// Laplace takes Newton's steps from a point near a mode until the last is shorter than tolerance, in standard deviations.
// It returns nil if they leave the domain, meet a Hessian that is not positive definite, or do not settle.
func (p *Posterior) Laplace(from []float64, tolerance float64) *Laplace {
	theta := p.locate(from)
	for range 8 {
		at := p.at(theta)
		if at == nil {
			return nil
		}
		step, root := at.newton()
		if step == nil {
			return nil
		}
		if theta = theta.plus(one, step); -step.dot(at.gradient).float() > tolerance*tolerance {
			continue
		}
		l := &Laplace{Mean: p.returned(theta), mode: at, of: p}
		loadings := square(each(p.parameters, func(f form) vector { return root.times(f.weights) }))
		for _, row := range loadings {
			l.Covariance = append(l.Covariance, loadings.times(row).floats()...)
		}
		return l
	}
	return nil
}

// Gaussian is the approximation, unrounded, as a posterior to measure another Gaussian against.
func (l *Laplace) Gaussian() *Posterior {
	p := &Posterior{parameters: l.of.parameters, free: l.of.free, linear: form{weights: make(vector, l.of.Dim())}}
	p.add(one, halfSquares, each(l.mode.hessian.cholesky().transposed(), func(row vector) form { return form{row, row.dot(l.mode.theta).neg()} })...)
	return p
}

// descend returns a local minimum of V, by Newton's steps that are damped and halved as needed, until a step would
// gain less than the tolerance.
func (p *Posterior) descend(theta vector, tolerance float64) *point {
	at := p.at(theta)
	for range 300 {
		damped := *at
		step, _ := damped.newton()
		for damping := 1e-3; step == nil; damping *= 4 {
			damped.hessian = each(at.hessian, slices.Clone)
			for j, row := range damped.hessian {
				row[j] = row[j].add(number(damping*math.Abs(row[j].float()) + 1e-300))
			}
			step, _ = damped.newton()
		}
		if -step.dot(at.gradient).float() < tolerance {
			break
		}
		for length := one; ; length = length.shift(-1) {
			if next := p.at(at.theta.plus(length, step)); next != nil && next.value.sub(at.value).sign() <= 0 {
				at = next
				break
			}
		}
	}
	return at
}
