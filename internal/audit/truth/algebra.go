package truth

import "slices"

// vector and square hold the little linear algebra that the truth needs, in high precision.
type (
	vector []wide
	square []vector
)

func each[A, B any](values []A, f func(A) B) []B {
	mapped := make([]B, len(values))
	for i, value := range values {
		mapped[i] = f(value)
	}
	return mapped
}

func numbers(values []float64) vector { return each(values, number) }

func (v vector) floats() []float64 { return each(v, wide.float) }

func (v vector) scaled(by wide) vector { return each(v, by.mul) }

func (v vector) sum() (sum wide) {
	for _, x := range v {
		sum = sum.add(x)
	}
	return sum
}

func (v vector) dot(w vector) (sum wide) {
	for i, x := range v {
		if x.sign() != 0 && w[i].sign() != 0 {
			sum = sum.add(x.mul(w[i]))
		}
	}
	return sum
}

// plus returns v + by w.
func (v vector) plus(by wide, w vector) vector {
	if by.sign() == 0 {
		return v
	}
	sum := slices.Clone(v)
	for i, x := range w {
		if x.sign() != 0 {
			sum[i] = sum[i].add(by.mul(x))
		}
	}
	return sum
}

func zeros(d int) square {
	return each(make(square, d), func(vector) vector { return make(vector, d) })
}

func diagonal(entries vector) square {
	m := zeros(len(entries))
	for j, entry := range entries {
		m[j][j] = entry
	}
	return m
}

func identity(d int) square { return diagonal(slices.Repeat(vector{one}, d)) }

func (m square) times(v vector) vector { return each(m, v.dot) }

func (m square) transposed() square {
	t := zeros(len(m))
	for i, row := range m {
		for j, x := range row {
			t[j][i] = x
		}
	}
	return t
}

// cholesky returns the lower triangular L with L L' = m, or nil if m is not positive definite.
func (m square) cholesky() square {
	l := zeros(len(m))
	for i := range m {
		for j := range i {
			l[i][j] = m[i][j].sub(l[i][:j].dot(l[j])).div(l[j][j])
		}
		pivot := m[i][i].sub(l[i][:i].dot(l[i]))
		if pivot.sign() <= 0 {
			return nil
		}
		l[i][i] = pivot.sqrt()
	}
	return l
}

// inverse inverts a lower triangular matrix.
func (m square) inverse() square {
	inverse := identity(len(m))
	for i := range m {
		for j := range i {
			inverse[i] = inverse[i].plus(m[i][j].neg(), inverse[j])
		}
		inverse[i] = inverse[i].scaled(one.div(m[i][i]))
	}
	return inverse
}

// logDet is that of a triangular matrix.
func (m square) logDet() wide {
	product := one
	for j := range m {
		product = product.mul(m[j][j])
	}
	return product.log()
}

// form is the affine function weights.theta + offset.
type form struct {
	weights vector
	offset  wide
}

func (f form) at(theta vector) wide { return f.weights.dot(theta).add(f.offset) }

func (f form) neg() form { return form{each(f.weights, wide.neg), f.offset.neg()} }

// combine returns offset plus a weighted sum of forms.
func combine(forms []form, weights vector, offset wide) form {
	sum := form{make(vector, len(forms[0].weights)), offset}
	for j, f := range forms {
		sum = form{sum.weights.plus(weights[j], f.weights), sum.offset.add(weights[j].mul(f.offset))}
	}
	return sum
}
