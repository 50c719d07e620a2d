package problem

import (
	"math"
	"math/rand/v2"
	"strconv"

	"gonum.org/v1/gonum/stat/distuv"
)

// Dice draws the numbers that problems are made of.
type Dice struct {
	*rand.Rand
	Tall bool // draw regressions of 100 to 20,000 rows, which the engine sums by series
}

// NewDice returns the stream of one problem of one seed.
func NewDice(seed uint64, index int) Dice {
	return Dice{Rand: rand.New(rand.NewPCG(seed, uint64(index)*0x9e3779b97f4a7c15))}
}

func (d Dice) chance(p float64) bool { return d.Float64() < p }

func pick[T any](d Dice, options ...T) T { return options[d.IntN(len(options))] }

func fill[T any](n int, draw func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = draw(i)
	}
	return values
}

// short keeps four digits, so that a request can be read.
func short(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 4, 64), 64)
	return x
}

// decades is log-uniform from 10^low to 10^high.
func (d Dice) decades(low, high float64) float64 {
	return short(math.Pow(10, low+(high-low)*d.Float64()))
}

func (d Dice) normal(sd float64) float64 { return short(sd * d.NormFloat64()) }

// size is a number of observations: mostly small, and up to 1e15.
func (d Dice) size() float64 { return math.Floor(d.decades(0, pick(d, 0.7, 1.5, 1.5, 3, 3, 6, 15))) }

// poisson is a count with the given mean, at most 1e15.
func (d Dice) poisson(mean float64) float64 {
	if mean = min(mean, 1e15); mean > 1e4 {
		return math.Round(mean + math.Sqrt(mean)*d.NormFloat64())
	}
	return distuv.Poisson{Lambda: mean, Src: d}.Rand()
}

// successes counts those among so many trials with the given log odds.
func (d Dice) successes(trials, odds float64) float64 {
	if odds > 0 {
		return trials - d.successes(trials, -odds)
	}
	p := 1 / (1 + math.Exp(-odds))
	if trials > 30 {
		return min(trials, d.poisson(trials*p))
	}
	count := 0.0
	for range int(trials) {
		if d.chance(p) {
			count++
		}
	}
	return count
}

func (d Dice) gamma(shape float64) float64 {
	return max(1e-30, distuv.Gamma{Alpha: shape, Beta: 1, Src: d}.Rand())
}

// dimension favours one and two, where the certificate is tightest.
func (d Dice) dimension() int { return pick(d, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 4, 5, 6) }
