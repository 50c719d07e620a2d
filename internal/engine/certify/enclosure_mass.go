package certify

// The enclosure's bound on the posterior's mass. Write V = C + T, with C convex and T >= 0 a t prior's term. Give each node
// the box that reaches halfway to its neighbours. On it V lies above
//
//   - the node's own tangent plane plus (1 - kappa)|step|^2/2, where R'' >= -kappa;
//   - the tangent plane of C at any node, plus a plane below T: q lies above its tangent plane, and T, concave in q, above its chord.
//
// Each integrates in closed form. If C exceeds its value at the mean by b > 0 on the outermost boxes, then by convexity it
// does by b r/W at r > W in the maximum norm, which bounds the mass beyond. So does a t prior's own tail, times the
// saturated likelihood.

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/special"
)

const (
	massReach    = 12  // where a nearly Gaussian posterior has no mass left
	minCurvature = 0.1 // that is worth a Gaussian integral
)

// box is a rectangle in whitened coordinates.
type box struct{ low, high [2]float64 }

func (g *grid) box(at [2]int) (b box) {
	for k, a := range g.axes {
		i := at[k]
		b.low[k], b.high[k] = (a.nodes[max(0, i-1)]+a.nodes[i])/2, (a.nodes[i]+a.nodes[min(len(a.nodes)-1, i+1)])/2
	}
	return b
}

func (b box) volume(d int) float64 {
	if d == 1 {
		return b.high[0] - b.low[0]
	}
	return (b.high[0] - b.low[0]) * (b.high[1] - b.low[1])
}

// gridMass bounds integrals of exp(V(mean) - V) over whitened coordinates.
type gridMass struct {
	boxes           []float64
	inside, outside float64
	upper           float64 // on u
}

func (g *grid) boundMass(run *kernel.Runner) *gridMass {
	rows, width, d := len(g.axes[0].nodes), len(g.axes[1].nodes), g.fit.Dim()
	m, rims := &gridMass{boxes: make([]float64, rows*width)}, make([]float64, rows)
	total := make([]float64, 1)
	run.Sum(rows, 150*float64(width), total, func(i int, total []float64, _ *kernel.Scratch) {
		rims[i] = inf
		for j := range width {
			rim := i == 0 || i == rows-1 || (d == 2 && (j == 0 || j == width-1))
			mass, floor := g.boxMass([2]int{i, j}, rim)
			if m.boxes[i*width+j], total[0] = mass, total[0]+mass; rim {
				rims[i] = min(rims[i], floor)
			}
		}
	})
	top, edge := g.studentTerm(g.fit.Q), g.axes[0].nodes[rows-1]
	b := slices.Min(rims) + top
	m.inside, m.outside = total[0], inf
	if b > 0 {
		m.outside = math.Exp(top-b) * [...]float64{1: 2 * edge / b, 2: 8 * edge * edge * (1/b + 1/(b*b))}[d]
	}
	m.outside = least(m.outside, g.studentTail(run, edge))
	m.upper = math.Log(m.inside+m.outside) - float64(d)*special.Log2Pi/2 + 1e-11 + g.fit.HessianError
	return m
}

func (g *grid) studentTerm(q float64) float64 {
	if g.fit.Posterior.Convex() {
		return 0
	}
	return g.fit.Posterior.Penalty.Value(q)
}

// studentTail bounds the mass beyond a radius under a t prior. With lambda the least eigenvalue of the whitened form,
// q >= lambda (r - r0)^2 at radius r, where r0^2 = q(mean)/lambda.
func (g *grid) studentTail(run *kernel.Runner, radius float64) float64 {
	if g.fit.Posterior.Convex() {
		return inf
	}
	prior, d := g.fit.Posterior.Penalty, g.fit.Dim()
	form := g.fit.Factor.Whitened(run, prior.Squares)
	lambda := mat.Det(form)/math.Pow(form.Trace(), float64(d-1)) - 4*g.fit.HessianError*form.Trace()
	root, floor := math.Sqrt(lambda)-math.Sqrt(g.fit.Q)/radius, g.fit.Posterior.Likelihood.Least()
	if !(root > 0) {
		return inf
	}
	log := g.fit.Value + g.fit.Noise - floor.Value + floor.Noise + prior.Power*math.Log(prior.DF/(root*root)) - prior.DF*math.Log(radius)
	return [...]float64{1: 2, 2: 2 * math.Pi}[d] / prior.DF * math.Exp(log+0.01)
}

// studentPlane returns the value at z and the slope of a plane below T on a node's box.
func (g *grid) studentPlane(p plane, z [2]float64, b box) (value float64, slope [2]float64) {
	if g.fit.Posterior.Convex() {
		return 0, slope
	}
	prior := g.fit.Posterior.Penalty
	low, high := p.q+lowest(p.formSlope, z, b), p.q-lowest([2]float64{-p.formSlope[0], -p.formSlope[1]}, z, b)
	if !(low > -prior.DF/2 && high > low) {
		return prior.Value(max(0, low)), slope
	}
	chord := prior.Power * math.Log1p((high-low)/(prior.DF+low)) / (high - low)
	return prior.Value(low) + chord*(p.q-low), [2]float64{chord * p.formSlope[0], chord * p.formSlope[1]}
}

// boxMass bounds the mass of a node's box and, on the rim, C less V at the mean from below.
func (g *grid) boxMass(at [2]int, rim bool) (mass, floor float64) {
	b, width := g.box(at), len(g.axes[1].nodes)
	if g.beyondWall(b) {
		return 0, inf
	}
	own, z := at[0]*width+at[1], [2]float64{g.axes[0].nodes[at[0]], g.axes[1].nodes[at[1]]}
	mass, floor = inf, -inf
	var student float64
	var studentSlope [2]float64
	if g.rise[own] < inf {
		p := g.planes[own]
		student, studentSlope = g.studentPlane(p, z, b)
		slope := [2]float64{p.slope[0] + studentSlope[0], p.slope[1] + studentSlope[1]}
		drop := -lowest(slope, z, b)
		if bottom := p.value + student - drop; bottom > 18 && !rim {
			if crude := math.Exp(1-bottom) * b.volume(g.fit.Dim()); crude < 1e-8 { // too little to be worth an integral
				return crude, floor
			}
		}
		far := math.Sqrt(max(b.low[0]*b.low[0], b.high[0]*b.high[0]) + max(b.low[1]*b.low[1], b.high[1]*b.high[1]))
		if curvature := 1 - g.bend(far); curvature > minCurvature {
			mass = g.integrate(g.rise[own]-g.noise[own], g.fullSlope(p), curvature, z, b)
		} else {
			mass = g.integrate(p.value+student, slope, 0, z, b)
		}
		if drop < 2 && !rim {
			return mass, floor
		}
	}
	// A steep plane is a poor one. Try those of the nodes on the way to the mean.
	centre := [2]int{len(g.axes[0].nodes) / 2, width / 2}
	distance := max(abs(at[0]-centre[0]), abs(at[1]-centre[1]))
	for back := 0; back <= 2*distance && (rim || mass > 1e-12); back = max(1, 2*back) {
		from := at
		for k := range from {
			from[k] -= (at[k] - centre[k]) * min(back, distance) / max(1, distance)
		}
		if node := from[0]*width + from[1]; g.rise[node] < inf {
			p, origin := g.planes[node], [2]float64{g.axes[0].nodes[from[0]], g.axes[1].nodes[from[1]]}
			value := p.value + student + studentSlope[0]*(origin[0]-z[0]) + studentSlope[1]*(origin[1]-z[1])
			mass = least(mass, g.integrate(value, [2]float64{p.slope[0] + studentSlope[0], p.slope[1] + studentSlope[1]}, 0, origin, b))
			floor = -least(-floor, -p.value-lowest(p.slope, origin, b))
		}
	}
	return mass, floor
}

// fullSlope is that of V.
func (g *grid) fullSlope(p plane) [2]float64 {
	if g.fit.Posterior.Convex() {
		return p.slope
	}
	half := g.fit.Posterior.Penalty.Weight(p.q) / 2
	return [2]float64{p.slope[0] + half*p.formSlope[0], p.slope[1] + half*p.formSlope[1]}
}

func abs(i int) int { return max(i, -i) }

// lowest is the least of slope.(point - z) over a box.
func lowest(slope, z [2]float64, b box) float64 {
	return min(slope[0]*(b.low[0]-z[0]), slope[0]*(b.high[0]-z[0])) + min(slope[1]*(b.low[1]-z[1]), slope[1]*(b.high[1]-z[1]))
}

// integrate bounds the integral over a box of exp(-value - slope.step - curvature |step|^2/2), step = point - z,
// for a curvature that is not negative.
func (g *grid) integrate(value float64, slope [2]float64, curvature float64, z [2]float64, b box) float64 {
	exponent, product := -value, 1.0
	for k := range g.fit.Dim() {
		low, high, s := b.low[k]-z[k], b.high[k]-z[k], slope[k]
		if curvature > minCurvature && s*s < 400*curvature {
			root := math.Sqrt(curvature)
			exponent += s * s / (2 * curvature)
			product *= math.Sqrt(2*math.Pi) / root * special.NormalMass(root*low+s/root, root*high+s/root)
			continue
		}
		// The margin covers the rounding of a steep plane, whose value and slope cancel across the box.
		exponent += max(-s*low, -s*high) + (1e-12+g.fit.HessianError)*math.Abs(s)*max(-low, high)
		if drop := math.Abs(s) * (high - low); drop > 0 {
			product *= -math.Expm1(-drop) / drop
		}
		product *= high - low
	}
	return least(inf, product*math.Exp(exponent))
}

// beyondWall reports whether a box lies wholly outside the domain.
func (g *grid) beyondWall(b box) bool {
	for _, wall := range g.walls {
		if wall.value-lowest([2]float64{-wall.slope[0], -wall.slope[1]}, [2]float64{}, b) < -1e-9*wall.value {
			return true
		}
	}
	return false
}
