package problem

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
)

func ones(k int) []float64 { return fill(k, func(int) float64 { return 1 }) }

// counts draws probabilities, even or far from it, and counts that may be empty.
func (d Dice) counts() (counts, probabilities []float64) {
	spread, size := pick(d, 0.3, 1, 1, 5), d.size()
	probabilities = fill(d.dimension()+1, func(int) float64 { return math.Exp(d.normal(spread)) })
	floats.Scale(1/floats.Sum(probabilities), probabilities)
	least := pick(d, 0., 1)
	counts = fill(len(probabilities), func(j int) float64 { return least + d.poisson(size*probabilities[j]) })
	if d.chance(0.15) {
		counts[d.IntN(len(counts))] = pick(d, 0., 1, 2)
	}
	return counts, probabilities
}

func (d Dice) multinomial() draft {
	counts, probabilities := d.counts()
	unit := fill(len(counts), func(int) float64 { return 0.1 })
	return draft{Model{Type: Multinomial, Counts: counts}, probabilities, unit, []string{"dirichlet"}}
}

func (d Dice) categorical() draft {
	counts, p := d.counts()
	place := fill(len(p)-1, func(j int) float64 { return math.Log(p[j+1] / p[0]) })
	m := draft{Model{Type: Family, Family: "categorical"}, place, ones(len(place)), []string{"dirichlet"}}
	if total := floats.Sum(counts); total == 0 || total > 40 {
		floats.Scale(d.discount(), counts)
		m.Summary = &Summary{Sum: counts}
		return m
	}
	for j, count := range counts {
		for range int(count) {
			row := make([]float64, len(counts))
			row[j] = 1
			m.Observations = append(m.Observations, row)
		}
	}
	return m
}

// discount is mostly 1, and else makes a summary fractional.
func (d Dice) discount() float64 { return pick(d, 1, 1, 1, 1, d.decades(-2, 0)) }

// arms draws independent arms, near each other or not. sum(n, level) is the total of n observations.
func (d Dice) arms(family, conjugate string, sum func(n, level float64) float64) draft {
	k, base, size := d.dimension(), d.normal(pick(d, 1., 1, 6)), d.size()
	spread := pick(d, 1/math.Sqrt(size), 1)
	levels := fill(k, func(int) float64 { return base + d.normal(spread) })
	m := draft{Model{Type: Family, Family: family}, levels, ones(k), []string{conjugate}}
	if d.chance(0.3) {
		m.Observations = fill(1+d.IntN(12), func(int) []float64 { return fill(k, func(j int) float64 { return sum(1, levels[j]) }) })
		return m
	}
	n := fill(k, func(int) float64 { return pick(d, size, size, size, d.size(), d.poisson(size)) })
	m.Summary = &Summary{N: n, Sum: fill(k, func(j int) float64 { return sum(n[j], levels[j]) })}
	discount := d.discount()
	floats.Scale(discount, m.Summary.N)
	floats.Scale(discount, m.Summary.Sum)
	return m
}

func (d Dice) bernoulliArms() draft { return d.arms("bernoulli", "beta", d.successes) }

func (d Dice) poissonArms() draft {
	return d.arms("poisson", "gamma", func(n, level float64) float64 { return d.poisson(n * math.Exp(level)) })
}

func (d Dice) exponentialArms() draft {
	m := d.arms("exponential", "gamma", func(n, level float64) float64 { // with no failures, some time may have passed
		return short((n + pick(d, 0, 0.5)) * d.gamma(3) / 3 / math.Exp(level))
	})
	for j, level := range m.place {
		m.place[j], m.unit[j] = -math.Exp(level), math.Exp(level)
	}
	return m
}

// sample draws a family of two parameters, as observations or as a summary near the statistic's expectation.
func (d Dice) sample(family string, place, expected []float64, observe func() float64) draft {
	m := draft{Model: Model{Type: Family, Family: family}, place: place}
	m.unit = []float64{math.Abs(place[0]), math.Abs(place[1])}
	if d.chance(0.6) {
		m.Observations = fill(1+d.IntN(pick(d, 4, 12, 40)), func(int) []float64 { return []float64{observe()} })
		return m
	}
	n := d.size() * d.discount()
	if d.chance(0.05) {
		n = 0
	}
	m.Summary = &Summary{N: []float64{n}, Sum: []float64{n * expected[0], n * expected[1]}}
	return m
}

func (d Dice) normalSample() draft {
	sd := pick(d, 1, d.decades(-4, 4))
	mean := sd * d.normal(pick(d, 1, 1, d.decades(0, 5)))
	return d.sample("normal", []float64{mean / (sd * sd), -0.5 / (sd * sd)}, []float64{mean, mean*mean + sd*sd},
		func() float64 { return mean + d.normal(sd) })
}

func (d Dice) shape() float64 { return d.decades(-1, pick(d, 1., 1, 4)) }

func (d Dice) gammaSample() draft {
	shape, rate := d.shape(), pick(d, 1, d.decades(-4, 4))
	return d.sample("gamma", []float64{shape, -rate}, []float64{mathext.Digamma(shape) - math.Log(rate), shape / rate},
		func() float64 { return short(d.gamma(shape) / rate) })
}

func (d Dice) betaSample() draft {
	a, b := d.shape(), d.shape()
	both := mathext.Digamma(a + b)
	return d.sample("beta", []float64{a, b}, []float64{mathext.Digamma(a) - both, mathext.Digamma(b) - both},
		func() float64 { return min(1-1e-12, 1/(1+d.gamma(b)/d.gamma(a))) })
}
