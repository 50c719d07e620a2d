// Package rates follows the true distance and the bounds as n grows, for the three models of Katsevich (2024).
package rates

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"sort"
	"strings"

	"gonum.org/v1/gonum/floats"

	"laplaced/internal/audit"
	"laplaced/internal/audit/problem"
	"laplaced/internal/audit/truth"
	"laplaced/internal/engine"
)

// study is a model under a flat prior, with data as near their expectation as whole numbers allow.
type study struct {
	name  string
	model func(n float64) problem.Model
}

const dimension = 4

var studies = []study{
	{"Poisson family", func(n float64) problem.Model {
		summary := &problem.Summary{N: slices.Repeat([]float64{n}, dimension), Sum: expected(n, 0.5, 1, 1.5, 2)}
		return problem.Model{Type: problem.Family, Family: "poisson", Summary: summary}
	}},
	{"multinomial", func(n float64) problem.Model {
		return problem.Model{Type: problem.Multinomial, Counts: expected(n, 0.1, 0.15, 0.2, 0.25, 0.3)}
	}},
	{"logistic regression", func(n float64) problem.Model {
		m := problem.Model{Type: problem.Logistic, Names: []string{"a", "b", "c"}, Intercept: new(true)}
		for cell := range 8 {
			x := []float64{float64(cell&1*2 - 1), float64(cell&2 - 1), float64(cell&4/2 - 1)}
			trials, odds := math.Floor((n+float64(cell))/8), floats.Dot(m.Row(x), []float64{-0.5, 1, 0.5, -0.25})
			m.X, m.Trials, m.Y = append(m.X, x), append(m.Trials, trials), append(m.Y, math.Round(trials/(1+math.Exp(-odds))))
		}
		return m
	}},
}

func expected(n float64, means ...float64) []float64 {
	for j, mean := range means {
		means[j] = math.Round(n * mean)
	}
	return means
}

// The curves of a study.
const (
	trueDistance = iota
	certified
	published
)

var curves = []string{"true distance", "tv_bound", "katsevich"}

// point holds the curves at one n. A curve is infinite where the model has no mode or the method no bound.
type point [3]float64

func (s study) at(ctx context.Context, n float64, measure bool) (p point) {
	r := problem.Request{Model: s.model(n), Prior: problem.Prior{Type: "flat"}, Include: problem.Include{AllBounds: true}}
	p = point{math.Inf(1), math.Inf(1), math.Inf(1)}
	a, err := audit.Send(ctx, r)
	if err != nil {
		return p
	}
	p[certified] = a.Certificate.TV
	if i := slices.IndexFunc(a.Certificate.Bounds, func(b engine.Bound) bool { return b.Method == curves[published] && b.Reason == "" }); i >= 0 {
		p[published] = a.Certificate.Bounds[i].TV
	}
	if !measure {
		return p
	}
	if view, err := truth.New(r).Against(a.Mean, a.Covariance); err == nil {
		p[trueDistance] = view.Measure(2).TV.Value
	}
	return p
}

// first is the n at which a curve drops below a level. Rounding the data makes the curves uneven at small n, so it tries
// each n there, and bisects beyond.
func (s study) first(ctx context.Context, curve int, level float64) int {
	const uneven = 200
	below := func(n int) bool { return s.at(ctx, float64(n), curve == trueDistance)[curve] < level }
	for n := 1; n < uneven; n++ {
		if below(n) {
			return n
		}
	}
	return uneven + sort.Search(1e9, func(i int) bool { return below(uneven + i) })
}

// Write prints the table as Markdown, and writes the plot to an SVG file.
func Write(ctx context.Context, w io.Writer, file string) error {
	sizes := floats.LogSpan(make([]float64, 25), 10, 1e7)
	points := make([][]point, len(studies))
	var text strings.Builder
	text.WriteString("| model | curve | n = 10 | 10² | 10³ | 10⁴ | 10⁵ | 10⁶ | 10⁷ | × √n/d at 10⁷ | below 1 at n | below 0.1 at n |\n|---|---|" + strings.Repeat("--:|", 10) + "\n")
	for i, s := range studies {
		for _, n := range sizes {
			points[i] = append(points[i], s.at(ctx, math.Round(n), true))
		}
		for curve, name := range curves {
			fmt.Fprintf(&text, "| %s | %s |", s.name, name)
			for k := 0; k < len(sizes); k += 4 {
				fmt.Fprintf(&text, " %s |", cell(points[i][k][curve]))
			}
			fmt.Fprintf(&text, " %s | %d | %d |\n", cell(points[i][len(sizes)-1][curve]*math.Sqrt(1e7)/dimension), s.first(ctx, curve, 1), s.first(ctx, curve, 0.1))
		}
	}
	if _, err := io.WriteString(w, text.String()); err != nil {
		return err
	}
	return writePlot(file, sizes, points)
}

func cell(value float64) string {
	if math.IsInf(value, 1) {
		return "–"
	}
	return fmt.Sprintf("%#.2g", value)
}
