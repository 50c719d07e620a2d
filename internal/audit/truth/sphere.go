package truth

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// sphere averages a quantity over the directions. A rule that adapts aims at the sum of the two tolerances.
type sphere func(f func(*ray) Estimate, absolute, relative float64) Estimate

// line is two opposite rays. Taken together, their odd parts cancel.
type line [2]*ray

func (l line) mean(f func(*ray) Estimate) Estimate { return f(l[0]).plus(f(l[1])).times(0.5) }

// circle integrates adaptively over the angle, and keeps the rays for the next quantity.
func circle(draw func(direction []float64) line, landmarks []float64) sphere {
	lines := map[float64]line{}
	return func(f func(*ray) Estimate, absolute, relative float64) Estimate {
		return integrate(func(turn float64) Estimate {
			l, ok := lines[turn]
			if !ok {
				sin, cos := math.Sincos(math.Pi * turn)
				l = draw([]float64{cos, sin})
				lines[turn] = l
			}
			return l.mean(f)
		}, append([]float64{0, 0.25, 0.5, 0.75, 1}, landmarks...), absolute, relative)
	}
}

// landmarks are the angles, in half turns, of the lines round which a narrow feature could hide in two dimensions: those
// parallel to a wall, and that through a t prior's centre.
func (v *View) landmarks() []float64 {
	turn := func(x, y float64) float64 { return math.Mod(math.Atan2(y, x)/math.Pi+1, 1) }
	turns := each(v.walls, func(wall plane) float64 { return turn(-wall.normal[1], wall.normal[0]) })
	if v.centre == nil {
		return turns
	}
	forms := mat.NewDense(len(v.centre), 2, slices.Concat(v.forms[len(v.forms)-len(v.centre):]...))
	var z mat.VecDense
	if z.SolveVec(forms, mat.NewVecDense(len(v.centre), v.centre)) != nil {
		return turns
	}
	return append(turns, turn(z.AtVec(0), z.AtVec(1)))
}

// standardErrors is the error that is stated for a mean over random directions.
const standardErrors = 5

// frames averages over the axes of seeded random rotations, each of which is exact for a quadratic form.
func frames(draw func(direction []float64) line, d, count int) sphere {
	random := rand.New(rand.NewPCG(uint64(d), uint64(count)))
	var lines []line
	for range count {
		var axes [][]float64
		for range d {
			axis := each(make([]float64, d), func(float64) float64 { return random.NormFloat64() })
			for _, other := range axes {
				floats.AddScaled(axis, -floats.Dot(axis, other), other)
			}
			floats.Scale(1/floats.Norm(axis, 2), axis)
			axes, lines = append(axes, axis), append(lines, draw(axis))
		}
	}
	return func(f func(*ray) Estimate, _, _ float64) Estimate {
		means, along := make([]float64, count), 0.0
		for i, l := range lines {
			e := l.mean(f)
			means[i/d], along = means[i/d]+e.Value/float64(d), along+e.Error/float64(len(lines))
		}
		mean, sd := stat.MeanStdDev(means, nil)
		return Estimate{mean, along + standardErrors*stat.StdErr(sd, float64(count))}
	}
}
