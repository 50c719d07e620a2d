package truth

import (
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Existence says whether a posterior has a mode inside its domain.
type Existence int

// The verdicts.
const (
	Exists Existence = iota
	Absent
	Unsure // it takes a global search, V is level on a wall, or only the last digits keep the columns apart
)

// Mode decides whether a Laplace approximation exists.
func (p *Posterior) Mode() Existence {
	switch {
	case !p.proper && (p.degenerate || p.separated()):
		return Absent
	case !p.proper && p.nearlyCollinear():
		return Unsure
	case !p.proper:
		return Exists
	case p.open != nil:
		return p.clearOfWalls()
	case p.df > 0 && p.degenerate && p.walls != nil: // the likelihood of equal observations grows without bound
		return Unsure
	}
	return Exists
}

// clearOfWalls follows the mode as a barrier at the open walls fades. It nears a wall that holds it back in
// proportion, and one on which V is level as the square root.
func (p *Posterior) clearOfWalls() Existence {
	if p.df > 0 {
		return Unsure
	}
	theta, before := p.start, p.start
	for strength := 1.0; strength > 1e-22; strength /= 1000 {
		barred := *p
		barred.terms = slices.Clone(p.terms)
		for _, wall := range p.open {
			barred.add(number(strength), negativeLog, wall)
		}
		before, theta = theta, barred.descend(theta, 1e-4*strength).theta
	}
	switch nearing := slices.Min(each(p.open, func(wall form) float64 { return wall.at(theta).div(wall.at(before)).float() })); {
	case nearing < 0.005:
		return Absent
	case nearing < 0.5:
		return Unsure
	}
	return Exists
}

// nearlyCollinear reports whether a column is a combination of the others to 10 digits.
func (p *Posterior) nearlyCollinear() bool {
	if p.rising == nil {
		return false
	}
	columns := mat.NewDense(len(p.rising), p.Dim(), nil)
	for j := range p.Dim() {
		column := p.column(j)
		floats.Scale(1/floats.Norm(column, 2), column)
		columns.SetCol(j, column)
	}
	return mat.Cond(columns, 2) > 1e10
}

func (p *Posterior) column(j int) []float64 {
	return each(p.rising, func(row []float64) float64 { return row[j] })
}

// separated decides, in exact arithmetic, whether some v other than 0 has row.v >= 0 for every rising row. None does just
// if the rows span the space and a combination of them with weights of at least 1 vanishes (Stiemke's lemma).
func (p *Posterior) separated() bool {
	if p.rising == nil {
		return len(p.terms) == 0
	}
	n := len(p.rising)
	t := &tableau{divisor: big.NewInt(1)}
	for j := range p.Dim() {
		row, sum := integers(p.column(j)), new(big.Int)
		for _, x := range row {
			sum.Sub(sum, x)
		}
		t.rows = append(t.rows, append(row, sum))
	}
	for i, row := range t.rows {
		column := slices.IndexFunc(row[:n], func(x *big.Int) bool { return x.Sign() != 0 })
		if t.basis = append(t.basis, column); column < 0 {
			return true
		}
		t.pivot(i, column)
	}
	for { // the criss-cross method: the least index enters and leaves, so it cannot cycle
		leaving, sign := -1, t.divisor.Sign()
		for i, row := range t.rows {
			if row[n].Sign() == -sign && (leaving < 0 || t.basis[i] < t.basis[leaving]) {
				leaving = i
			}
		}
		if leaving < 0 {
			return false
		}
		entering := slices.IndexFunc(t.rows[leaving][:n], func(x *big.Int) bool { return x.Sign() == -sign })
		if entering < 0 {
			return true
		}
		t.pivot(leaving, entering)
	}
}

// tableau holds linear equations as integers over a common divisor, with the right side last.
type tableau struct {
	rows    [][]*big.Int
	basis   []int
	divisor *big.Int
}

// pivot is a step of Bareiss's elimination, in which every division is exact.
func (t *tableau) pivot(at, column int) {
	pivot, product := new(big.Int).Set(t.rows[at][column]), new(big.Int)
	for i, row := range t.rows {
		if i == at {
			continue
		}
		factor := new(big.Int).Set(row[column])
		for k, x := range row {
			x.Quo(x.Sub(x.Mul(x, pivot), product.Mul(factor, t.rows[at][k])), t.divisor)
		}
	}
	t.basis[at], t.divisor = column, pivot
}

// integers multiplies values by a power of two that makes them all whole.
func integers(values []float64) []*big.Int {
	least := 0
	for _, x := range values {
		_, exponent := math.Frexp(x)
		least = min(least, exponent)
	}
	return each(values, func(x float64) *big.Int {
		scaled := number(x).shift(53 - least)
		whole, _ := scaled.f.Int(nil)
		return whole
	})
}
