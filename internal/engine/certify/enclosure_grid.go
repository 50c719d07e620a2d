package certify

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/linear"
	"laplaced/internal/engine/mode"
	"laplaced/internal/engine/special"
)

// axis is one whitened coordinate of a grid. The missing second one of a line has a single node and a single cell.
type axis struct {
	nodes            []float64
	spacing, weights []float64 // of the trapezoid rule at each node: plain, and times the Gaussian's density
	cells            []cell    // those where the Gaussian has mass, each after its mirror image
}

// cell lies between two nodes.
type cell struct {
	low, high int
	mass      float64 // the Gaussian's
	centroid  float64 // of that mass, from 0 at the low node to 1 at the high one
	far       float64 // the larger magnitude of its ends
	sag       float64 // its length squared, over 8: the most by which a parabola lies below its chord
	meanSag   float64 // bounds the mean of that distance under the Gaussian
}

const (
	evenCore = 1.5 // nodes lie at evenCore sinh(j step/evenCore): evenly near the mean, geometrically far from it
	cellEdge = 8.5 // cells stop here, where the Gaussian's tail is 1e-17
)

func halfAxis(p plan) int { return int(math.Ceil(evenCore * math.Asinh(p.reach/evenCore) / p.step)) }

func newAxis(p plan) axis {
	half, step := halfAxis(p), p.step
	n := 2*half + 1
	a := axis{nodes: make([]float64, n), spacing: make([]float64, n), weights: make([]float64, n), cells: make([]cell, 0, n)}
	var outer []cell
	lastTail, lastDensity := 0.5, 0.0
	for j := range half + 1 {
		z := evenCore * math.Sinh(float64(j)*step/evenCore)
		spacing, density := step*math.Sqrt(1+z*z/(evenCore*evenCore)), special.NormalDensity(z)
		a.nodes[half-j], a.nodes[half+j] = -z, z
		a.spacing[half-j], a.spacing[half+j] = spacing, spacing
		a.weights[half-j], a.weights[half+j] = spacing*density, spacing*density
		if inner := a.nodes[half+max(0, j-1)]; j > 0 && inner < cellEdge {
			tail := special.NormalTail(z)
			mass := lastTail - tail
			centroid := ((lastDensity-density)/mass - inner) / (z - inner)
			sag := (z - inner) * (z - inner) / 8
			outer = append(outer, cell{half + j - 1, half + j, mass, centroid, z, sag, sag / max(1, 1.5*(1-sag))})
			lastTail = tail
		}
		lastDensity = density
	}
	for _, c := range outer {
		a.cells = append(a.cells, cell{2*half - c.high, 2*half - c.low, c.mass, 1 - c.centroid, c.far, c.sag, c.meanSag}, c)
	}
	return a
}

// pointAxis stands for the missing dimension. Its cell's centroid is inside, so that no weight of 0 meets an infinite R.
var pointAxis = axis{nodes: []float64{0}, spacing: []float64{1}, weights: []float64{1}, cells: []cell{{mass: 1, centroid: 0.5}}}

// table is V at the nodes of two axes, row-major.
type table struct {
	rise, noise []float64 // V less V at the mean, infinite outside the domain, and its error
	planes      []plane   // nil unless the table is to bound the posterior's mass
}

// grid is a table with its cells.
type grid struct {
	*enclosure
	table
	axes [2]axis
}

// plane is what a node knows of V = C + T, for a convex C and a t prior's term T(q). Slopes are whitened.
// Outside the domain it knows only q.
type plane struct {
	value     float64 // C less V at the mean, rounded down
	slope     [2]float64
	q         float64
	formSlope [2]float64
}

// plus returns the plane of C + weight q.
func (p plane) plus(weight float64) plane {
	p.value, p.slope = p.value+weight*p.q, [2]float64{p.slope[0] + weight*p.formSlope[0], p.slope[1] + weight*p.formSlope[1]}
	return p
}

// evaluate keeps the grid's table in the given memory.
func (e *enclosure) evaluate(run *kernel.Runner, p plan, memory *kernel.Scratch) *grid {
	g := &grid{enclosure: e, axes: [2]axis{newAxis(p), pointAxis}}
	g.axes[e.fit.Dim()-1] = g.axes[0]
	if e.separable && !p.planes {
		g.table = e.tabulateSum(run, g.axes[0].nodes, memory)
	} else {
		g.table = e.tabulate(run, e.evaluator(p), [2][]float64{g.axes[0].nodes, g.axes[1].nodes}, p.planes, memory)
	}
	return g
}

// tabulateSum is tabulate for a V that is a sum of one function of each coordinate.
func (e *enclosure) tabulateSum(run *kernel.Runner, nodes []float64, memory *kernel.Scratch) table {
	first := e.tabulate(run, e.exact, [2][]float64{nodes, {0}}, false, memory)
	second := e.tabulate(run, e.exact, [2][]float64{{0}, nodes}, false, memory)
	n := len(nodes)
	t := table{rise: memory.Floats(n * n), noise: memory.Floats(n * n)}
	for i := range n {
		rise, noise := t.rise[i*n:][:n], t.noise[i*n:][:n]
		for j := range n {
			rise[j], noise[j] = first.rise[i]+second.rise[j], first.noise[i]+second.noise[j]
		}
	}
	return t
}

func (e *enclosure) tabulate(run *kernel.Runner, l evaluator, axes [2][]float64, planes bool, memory *kernel.Scratch) (t table) {
	fit, d, width := e.fit, e.fit.Dim(), len(axes[1])
	n := len(axes[0]) * width
	if t.rise, t.noise = memory.Floats(n), memory.Floats(n); planes {
		t.planes = make([]plane, n)
	}
	basis := axisSteps(fit)
	run.Each(linear.Blocks(n), probeCost(l, d), func(b int, s *kernel.Scratch) {
		low, high := linear.Span(n, b)
		z, points := scratchBlock(s, high-low, 2), scratchBlock(s, high-low, d)
		first, second := z.Column(0), z.Column(1)
		for k, i, j := 0, low/width, low%width; k < high-low; k++ {
			first[k], second[k] = axes[0][i], axes[1][j]
			if j++; j == width {
				i, j = i+1, 0
			}
		}
		for j, mean := range fit.Theta {
			kernel.Predict(points.Column(j), z, []float64{basis[0][j], basis[1][j]})
			floats.AddConst(mean, points.Column(j))
		}
		v := probe(run, fit, l, points, planes, s)
		for k := range high - low {
			rise, noise := v.rise(k, math.Abs(first[k])+math.Abs(second[k]))
			if !(rise < inf) {
				rise, noise = inf, 0
			}
			if t.rise[low+k], t.noise[low+k] = rise, noise; planes {
				t.planes[low+k] = v.plane(k, rise-noise, basis)
			}
		}
	})
	return t
}

// axisSteps gives the step in theta of one deviation along each whitened axis.
func axisSteps(fit *mode.Fit) (steps [2][2]float64) {
	for k := range fit.Dim() {
		var unit [2]float64
		unit[k] = 1
		fit.Factor.ColourTo(steps[k][:fit.Dim()], unit[:fit.Dim()])
	}
	return steps
}

// plane splits point k's rise into its convex part and the t prior's, with their slopes.
func (p *probed) plane(k int, rise float64, basis [2][2]float64) plane {
	out, penalty := plane{value: rise}, p.fit.Posterior.Penalty
	for j := range p.data.Gradient.Cols {
		for axis, step := range basis {
			if out.slope[axis] += step[j] * p.data.Gradient.Column(j)[k]; penalty != nil {
				out.formSlope[axis] += step[j] * p.form.Gradient.Column(j)[k]
			}
		}
	}
	switch {
	case penalty == nil:
	case penalty.DF == 0:
		out.slope = out.plus(0.5).slope
	default:
		out.q = p.form.Value[k]
		out.value -= penalty.Value(out.q)
	}
	return out
}
