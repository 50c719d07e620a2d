package certify

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/model"
	"laplaced/internal/engine/special"
	"laplaced/internal/matrix"
)

// K and U are from a separate implementation, and the true distances from importance sampling.
func TestEvidenceGapOnRealData(t *testing.T) {
	for _, c := range []struct {
		name      string
		link      model.Link
		k, u, tv  float64
		precision float64
	}{
		{"pima", model.Logistic, 0.0643, 0.0690, 0.095304, 1e-3},
		{"wells", model.Logistic, 0.00187, 0, 0.014616, 3e-3},
		{"warpbreaks", model.Poisson, 0.00226, 0, 0.019432, 3e-3},
	} {
		withCertificate(t, load(t, c.name, c.link), model.Prior{}, func(got certified) {
			if near(t, c.name+" K", got.KL, c.k, c.precision); c.u != 0 {
				near(t, c.name+" U", got.Upper, c.u, c.precision)
			}
			if got.Method != EvidenceGap || got.TV < c.tv || got.TV > 0.93*math.Sqrt(got.KL/2) {
				t.Errorf("%s: %s gives %v, the truth is %v and Pinsker's bound %v", c.name, got.Method, got.TV, c.tv, math.Sqrt(got.KL/2))
			}
			if got.of(Katsevich).Reason == "" {
				t.Errorf("%s: the published condition fails on these data, but the bound is %v", c.name, got.of(Katsevich).TV)
			}
		})
	}
}

func gaussianMean(f func(xi float64) float64) float64 {
	sum := 0.0
	for low := -40.0; low < 40; low += 0.02 {
		sum += quad.Fixed(func(xi float64) float64 { return f(xi) * special.NormalDensity(xi) }, low, low+0.02, 5, nil, 0)
	}
	return sum
}

func TestLogisticMeanIsATightUpperBound(t *testing.T) {
	_ = kernel.Run(t.Context(), 1, func(run *kernel.Runner) error {
		for _, eta := range []float64{0, -0.7, 1.3, -3, 12, -60} {
			for _, s := range []float64{0.05, 0.4, 0.59, 0.6, 1.5, 5, 15.9, 16.1, 40} {
				low := -math.Abs(eta)
				p := special.Sigmoid(low)
				w := p * (1 - p)
				want := gaussianMean(func(xi float64) float64 { return softplus(low+s*xi) - softplus(low) - w*s*s*xi*xi/2 })
				rows := model.Rows{Y: []float64{1}, M: []float64{0}, Eta: []float64{eta}, SD: []float64{s}, Curve: []float64{w}, Small: []float64{p}}
				run.Each(1, 0, func(_ int, scratch *kernel.Scratch) {
					got := betaIntegrals{}.mean(block{Rows: rows, shrink: 1}, scratch).value
					if excess := got - want; excess < -1e-12*max(w, math.Abs(want)) || excess > 0.025*math.Abs(want)+1e-3*w*min(1, s*s*s*s) {
						t.Errorf("eta %v, s %v: got %v, want %v", eta, s, got, want)
					}
				})
			}
		}
		return nil
	})
}

// Derivative m of softplus is u P(u), u = pq in [0, 1/4], and two more derivatives take F(u) to u (1-4u) u F” + u (1-6u) F'.
func TestConstantsBoundTheDerivativesOfSoftplus(t *testing.T) {
	f := []float64{0, 1}
	for m := 4; m <= 12; m += 2 {
		next := make([]float64, len(f)+1)
		for k, c := range f {
			next[k] += c * float64(k*k)
			next[k+1] -= c * float64(k*(4*k+2))
		}
		f = next
		limit, checked := map[int]float64{8: softplusEighth, 12: softplusTwelfth}[m]
		for u := 0.0; checked && u <= 0.25; u += 1.0 / (1 << 16) {
			ratio := 0.0
			for k := len(f) - 1; k > 0; k-- {
				ratio = ratio*u + f[k]
			}
			if math.Abs(ratio) > limit {
				t.Fatalf("derivative %d over the second is %v at u = %v", m, ratio, u)
			}
		}
	}
}

func TestContinuedTermIntegrals(t *testing.T) {
	for _, c := range cutDepths {
		for _, sigma := range []float64{0.1, 0.3, 0.9} {
			const m, k = 1.0, 0.2
			remainder := func(x float64) float64 {
				if beyond := x + c; beyond < 0 {
					return -math.Log1p(-c) - beyond/(1-c) + beyond*beyond/(2*(1-c)*(1-c)) + x - x*x/2
				}
				return -math.Log1p(x) + x - x*x/2
			}
			h := sigma * sigma
			rows := block{Rows: model.Rows{M: []float64{m}, Eta: []float64{1}, SD: []float64{sigma}, Curve: []float64{m}}, shrink: 1, cut: []float64{1 - c}}
			mean := gaussianMean(func(xi float64) float64 { return remainder(sigma * xi) })
			upper := h * math.Log(gaussianMean(func(xi float64) float64 { return math.Exp(min(700, -(remainder(sigma*xi)+k*sigma*xi)/h)) }))
			if got := (gammaIntegrals{}).mean(rows, nil).value; got < mean {
				t.Errorf("c %v, sigma %v: the mean's bound %v is below %v", c, sigma, got, mean)
			}
			if got := (gammaIntegrals{}).upper(rows, []float64{k}, nil).value; got < upper-1e-9 || got > upper+1e-5 {
				t.Errorf("c %v, sigma %v: u is %v, want just above %v", c, sigma, got, upper)
			}
		}
	}
}

func TestNewtonFindsATiltWhereTheStandardOneIsInfeasible(t *testing.T) {
	// Sixty lopsided cells, and one row that sums them: their small pulls add up against it.
	const d = 60
	rows, y, trials := make([][]float64, d+1), make([]float64, d+1), make([]float64, d+1)
	rows[d] = make([]float64, d)
	for j := range d {
		rows[j] = make([]float64, d)
		rows[j][j], rows[d][j], y[j], trials[j] = 1, 0.1, 29, 30
	}
	y[d], trials[d] = 1, 1
	spec := &model.Regression{Link: model.Logistic, X: matrix.FromRows(rows), Y: y, Trials: trials, Intercept: new(false)}
	spec.Offset = append(make([]float64, d), -16)
	withCertificate(t, spec, model.Prior{}, func(c certified) {
		g := newGap(c.run, c.fit)
		if u, _ := g.upper(c.run, view{}); u != inf {
			t.Fatalf("the standard tilt is feasible, with U = %v", u)
		}
		// With one row more than parameters, that row's tilt reaches every split.
		at := func(k0 float64) float64 {
			g.setTilt(c.run, append(make([]float64, d), k0))
			u, _ := g.upper(c.run, view{})
			return u
		}
		best := inf
		for k0 := -2.0; k0 < 2; k0 += 0.01 {
			best = min(best, at(k0))
		}
		if c.Upper-best > 0.2*(at(0)-best) || c.Upper < best-1e-4 {
			t.Errorf("U is %v, its minimum %v, and no tilt gives %v", c.Upper, best, at(0))
		}
	})
}

func TestConjugateDivergenceIsExact(t *testing.T) {
	withCertificate(t, &model.Multinomial{Counts: []float64{7, 19}}, model.Prior{}, func(c certified) {
		v := func(p float64) float64 { return -7*math.Log(p) - 19*math.Log1p(-p) }
		tv, u := c.truth(v)
		mean, sd := c.fit.Theta[0], c.fit.Factor.SD[0]
		want := quad.Fixed(func(p float64) float64 {
			z := (p - mean) / sd
			logRatio := v(mean) - v(p) + z*z/2 - u
			return logRatio * math.Exp(logRatio) * special.NormalDensity(z) / sd
		}, 0, 1, 400, nil, 0)
		near(t, "KL(posterior || Gaussian)", c.of(Conjugate).Reverse, want, 1e-7)
		near(t, "u", c.of(Conjugate).Upper, u, 1e-7)
		c.covers(t, tv, u)
	})
}

// The bulk's sums may only lie above the rows' own integrals, and not far.
func TestTheBulkBoundsItsRows(t *testing.T) {
	for _, link := range []model.Link{model.Logistic, model.Poisson} {
		for _, prior := range []model.Prior{{}, {Type: model.Gaussian, SD: model.Numbers{0.02}}} {
			withCertificate(t, skewedRegression(link, 20000), prior, func(c certified) {
				g := newGap(c.run, c.fit)
				if g.bulk == nil || g.ridge.Rows() == 0 || g.ridge.Rows() > 2000 {
					t.Fatalf("%s: %d rows lie outside the bulk", link, g.ridge.Rows())
				}
				for _, v := range []view{{}, {narrow: 0.9}, {tilt: []float64{0.4 / c.fit.Factor.SD[0], 0}}, {tilt: []float64{0, -2.7 / c.fit.Factor.SD[1]}}} {
					upper, _ := g.upper(c.run, v)
					exact, _ := g.bulk.whole().upper(c.run, v)
					mean, exactMean := g.mean(c.run, v), g.bulk.whole().mean(c.run, v)
					if upper < exact-1e-9 || mean < exactMean-1e-9 || upper+mean > 1.06*(exact+exactMean) {
						t.Errorf("%s, %+v: U %v and A %v, against %v and %v", link, v, upper, mean, exact, exactMean)
					}
				}
			})
		}
	}
}
