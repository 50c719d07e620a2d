package kernel

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// products returns L L', L' L and the inverse of L, by gonum.
func products(t testing.TB, lower []float64, d int) (outer, inner, inverse []float64) {
	var a, b mat.Dense
	var c mat.TriDense
	l := mat.NewDense(d, d, lower)
	a.Mul(l, l.T())
	b.Mul(l.T(), l)
	if err := c.InverseTri(mat.NewTriDense(d, mat.Lower, lower)); err != nil {
		t.Fatal(err)
	}
	return a.RawMatrix().Data, b.RawMatrix().Data, mat.DenseCopyOf(&c).RawMatrix().Data
}

func TestDenseAlgebraEqualsGonum(t *testing.T) {
	orders := []int{95, 96, 97, 170, 200, 331}
	for d := range 70 {
		orders = append(orders, d+1)
	}
	onEachPath(t, func(t *testing.T) {
		a := newArena()
		for _, d := range orders {
			lower := a.lower(d)
			outer, inner, inverse := products(t, lower, d)
			var results [2][]float64
			for run := range results {
				factor, inverted, gram := a.floats(d*d), a.floats(d*d), a.floats(d*d)
				for i := range factor {
					factor[i], inverted[i], gram[i] = math.NaN(), math.NaN(), math.NaN()
				}
				for i := range d {
					copy(factor[i*d:], outer[i*d:][:i+1])
				}
				withRunner(t, 1+2*run, func(r *Runner) {
					if !Cholesky(r, factor, d) {
						t.Fatalf("order %d: no factor", d)
					}
					InvertLower(r, inverted, lower, d)
					LowerGram(r, gram, lower, d)
				})
				near(t, fmt.Sprint("Cholesky ", d), factor, lower)
				near(t, fmt.Sprint("InvertLower ", d), inverted, inverse)
				near(t, fmt.Sprint("LowerGram ", d), gram, inner)
				for i := range d {
					for j := range i {
						if factor[j*d+i] != 0 || inverted[j*d+i] != 0 || gram[j*d+i] != gram[i*d+j] {
							t.Fatalf("order %d: wrong upper entry (%d, %d)", d, j, i)
						}
					}
				}
				a.checkGuards(t)
				results[run] = slices.Concat(factor, inverted, gram)
			}
			if !slices.Equal(results[0], results[1]) {
				t.Fatalf("order %d: the bits depend on the workers", d)
			}
		}
	})
}

func TestCholeskyRefusesBadPivots(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		a := newArena()
		withRunner(t, 1, func(r *Runner) {
			for _, d := range []int{1, 5, 13, 39} {
				outer, _, _ := products(t, a.lower(d), d)
				for i := range d {
					for _, bad := range []float64{0, -1, math.Inf(1), math.NaN()} {
						for j := range i + 1 {
							spoilt := slices.Clone(outer)
							spoilt[i*d+j] = bad
							if (i == j || !(bad <= 0)) && Cholesky(r, spoilt, d) {
								t.Fatalf("order %d: accepted %v at (%d, %d)", d, bad, i, j)
							}
						}
					}
				}
			}
		})
	})
}

func TestSmallAlgebraAllocatesNothing(t *testing.T) {
	const d = 10
	a := newArena()
	outer, _, _ := products(t, a.lower(d), d)
	factor, inverse := a.floats(d*d), a.floats(d*d)
	withRunner(t, 2, func(r *Runner) {
		if n := testing.AllocsPerRun(10, func() {
			copy(factor, outer)
			Cholesky(r, factor, d)
			InvertLower(r, inverse, factor, d)
			LowerGram(r, factor, inverse, d)
		}); n != 0 {
			t.Errorf("%v allocations", n)
		}
	})
}
