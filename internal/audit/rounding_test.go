package audit

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"laplaced/internal/audit/problem"
	"laplaced/internal/audit/truth"
	"laplaced/internal/engine"
)

// checkRounding holds an answer to the true posterior, and its bound to the distance from the exact Laplace Gaussian,
// which it returns.
func checkRounding(t *testing.T, r problem.Request) (*engine.Answer, float64) {
	t.Helper()
	r.Level, r.Include = 0.95, problem.Include{AllBounds: true, CertifiedIntervals: true}
	o := Check(t.Context(), Send, r)
	if o.Faults != nil || o.Answer == nil {
		t.Fatalf("%v: %v %v", r, o.Faults, o.Refusal)
	}
	a, moved := o.Answer, truth.Estimate{Value: 1}
	exact := truth.New(r).Laplace(a.Mean, 1e-20)
	if view, err := exact.Gaussian().Against(a.Mean, a.Covariance); err == nil {
		moved = view.Measure(1).TV
	}
	if moved.Value-moved.Error > a.Certificate.TV {
		t.Errorf("%v: rounding moved the Gaussian by %v, and the bound is %v", r, moved, a.Certificate.TV)
	}
	t.Logf("rounding %.2g, true distance %.2g, bound %.2g", moved.Value, o.TV.Value, a.Certificate.TV)
	return a, moved.Value
}

func TestBoundsCoverRoundingAtHugeCounts(t *testing.T) {
	for _, n := range []float64{1e6, 1e9, 1e12, 1e14, 1e15} {
		of := func(shares ...float64) []float64 {
			for j := range shares {
				shares[j] = math.Ceil(n * shares[j])
			}
			return shares
		}
		family := func(name string, n, sum []float64) problem.Model {
			return problem.Model{Type: problem.Family, Family: name, Summary: &problem.Summary{N: n, Sum: sum}}
		}
		regression := func(link string, trials []float64) problem.Model {
			return problem.Model{Type: link, X: [][]float64{{0.1}, {0.7}, {1.9}}, Y: of(0.2, 0.45, 0.83), Trials: trials, Names: []string{"dose"}, Intercept: new(true)}
		}
		for _, m := range []problem.Model{
			family("bernoulli", of(1), of(0.5000001)), // symmetric, so that nearly all of the distance is rounding
			family("bernoulli", of(1, 1), of(0.3, 1e-5)),
			family("poisson", []float64{1e-9}, of(1)),
			family("exponential", of(1), []float64{0.7}),
			family("categorical", nil, of(0.1, 0.3, 0.6)),
			family("normal", of(1), of(3, 10)),
			family("gamma", of(1), of(0.42, 2)),
			family("beta", of(1), of(-1.1, -0.6)),
			{Type: problem.Multinomial, Counts: of(0.1, 0.2, 0.3, 0.4)},
			{Type: problem.Multinomial, Counts: of(1, 1e-5)},
			regression(problem.Logistic, of(1, 1, 1)),
			regression(problem.Poisson, nil),
		} {
			t.Run(fmt.Sprintf("%s/%g", m.Kind(), n), func(t *testing.T) {
				a, _ := checkRounding(t, problem.Request{Model: m, Prior: problem.Prior{Type: "flat"}})
				if most := 300/math.Sqrt(n) + 1e-4; a.Certificate.TV > most {
					t.Errorf("the bound is %v, want at most %v", a.Certificate.TV, most)
				}
				k := len(a.Mean)
				mean, scale := slices.Repeat([]float64{0.3}, k), slices.Repeat([]float64{2}, k)
				checkRounding(t, problem.Request{Model: m, Prior: problem.Prior{Type: "gaussian", Mean: mean, SD: scale}})
				checkRounding(t, problem.Request{Model: m, Prior: problem.Prior{Type: "student_t", DF: 3, Mean: mean, Scale: scale}})
			})
		}
	}
}

// The condition number of the correlation matrix is about the square of an inflation, so these reach past 1e15.
func TestBoundsCoverRoundingOfIllConditionedColumns(t *testing.T) {
	for name, c := range map[string]struct {
		columns  func(u, v, inflation float64) []float64
		culprits []string
	}{
		"offset":           {func(u, _, k float64) []float64 { return []float64{u + k} }, []string{"a"}},
		"second offset":    {func(u, v, k float64) []float64 { return []float64{v, u + k, u * v} }, []string{"b"}},
		"nearly collinear": {func(u, v, k float64) []float64 { return []float64{u * v, u, u + v/k} }, []string{"b", "c"}},
		"square of a year": {func(u, _, k float64) []float64 { y := u + math.Sqrt(k); return []float64{y, y * y} }, []string{"a", "b"}},
		"cube of a year":   {func(u, _, k float64) []float64 { y := u + math.Cbrt(k)/2; return []float64{y, y * y, y * y * y} }, []string{"a", "b", "c"}},
	} {
		for _, link := range []string{problem.Logistic, problem.Poisson} {
			for _, inflation := range floats.LogSpan(make([]float64, 8), 10, 1e8) {
				t.Run(fmt.Sprintf("%s/%s/%.0e", name, link, inflation), func(t *testing.T) {
					m := problem.Model{Type: link, Intercept: new(true)}
					for i := range 15 {
						u, v := float64(i-7)/4, math.Sin(float64(i*i))
						m.X, m.Y = append(m.X, c.columns(u, v, inflation)), append(m.Y, math.Round(1e9/(1+math.Exp(-u/2))))
					}
					if m.Names = []string{"a", "b", "c"}[:len(m.X[0])]; link == problem.Logistic {
						m.Trials = slices.Repeat([]float64{1e9}, len(m.Y))
					}
					a, moved := checkRounding(t, problem.Request{Model: m, Prior: problem.Prior{Type: "flat"}})
					i := slices.IndexFunc(a.Warnings, func(w engine.Warning) bool { return w.Code == "ill_conditioned" })
					named := func(column string) bool { return strings.Contains(a.Warnings[i].Detail, `"`+column+`"`) }
					if i < 0 && (moved > 1e-5 || a.Certificate.TV > 1e-3) || i >= 0 && (inflation < 1e3 || !slices.ContainsFunc(c.culprits, named)) {
						t.Errorf("rounding moved the Gaussian by %.2g, the bound is %.2g, and the warnings are %v", moved, a.Certificate.TV, a.Warnings)
					}
				})
			}
		}
	}
}
