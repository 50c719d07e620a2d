package certify

// The enclosure's bound on the posterior's mass. Write V = C + T, with C convex and T >= 0 a t prior's term. Give each node
// the box that reaches halfway to its neighbours. On it V lies above
//
//   - the node's own tangent plane plus (1 - kappa)|step|^2/2, where R'' >= -kappa;
//   - the tangent plane of C at any node, plus T at the least q that the tangent plane of q allows.
//
// Each integrates in closed form. If C exceeds its value at the mean by b > 0 on the outermost boxes, then by convexity it
// does by b r/W at r > W in the maximum norm, which bounds the mass beyond.

import (
	"math"
	"slices"

	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/special"
)

// massReach is where a nearly Gaussian posterior has no mass left.
const massReach = 12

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
	m.upper = math.Log(m.inside+m.outside) - float64(d)*special.Log2Pi/2 + 1e-11 + g.fit.HessianError
	return m
}

func (g *grid) studentTerm(q float64) float64 {
	if g.fit.Posterior.Convex() {
		return 0
	}
	return g.fit.Posterior.Penalty.Value(q)
}

// boxMass bounds the mass of a node's box and, on the rim, C less V at the mean from below.
func (g *grid) boxMass(at [2]int, rim bool) (mass, floor float64) {
	b, width := g.box(at), len(g.axes[1].nodes)
	if g.beyondWall(b) {
		return 0, inf
	}
	own, z := at[0]*width+at[1], [2]float64{g.axes[0].nodes[at[0]], g.axes[1].nodes[at[1]]}
	mass, floor = inf, -inf
	student, rough := 0.0, true
	if g.rise[own] < inf {
		p := g.planes[own]
		student = g.studentTerm(max(0, p.q+lowest(p.formSlope, z, b)))
		if !g.fit.Posterior.Convex() {
			half := g.fit.Posterior.Penalty.Weight(p.q) / 2
			p.slope = [2]float64{p.slope[0] + half*p.formSlope[0], p.slope[1] + half*p.formSlope[1]}
		}
		if floor := g.rise[own] - g.noise[own] + lowest(p.slope, z, b); floor > 20 && !rim && g.fit.Posterior.Convex() {
			return math.Exp(1-floor) * b.volume(g.fit.Dim()), 0 // too little to be worth an integral
		}
		far := math.Sqrt(max(b.low[0]*b.low[0], b.high[0]*b.high[0]) + max(b.low[1]*b.low[1], b.high[1]*b.high[1]))
		curvature := 1 - g.bend(far)
		mass = g.integrate(g.rise[own]-g.noise[own], p.slope, curvature, z, b)
		rough = mass > 1e-14 && (lowest(p.slope, z, b) < -2 || curvature*(b.high[0]-b.low[0]+b.high[1]-b.low[1]) < -0.1)
	}
	// Planes of C, from this node and others on the way to the mean.
	centre := [2]int{len(g.axes[0].nodes) / 2, width / 2}
	distance := max(abs(at[0]-centre[0]), abs(at[1]-centre[1]))
	for back := 0; (rough || rim) && back <= 2*distance; back = max(1, 2*back) {
		from := at
		for k := range from {
			from[k] -= (at[k] - centre[k]) * min(back, distance) / max(1, distance)
		}
		if node := from[0]*width + from[1]; g.rise[node] < inf {
			p, z := g.planes[node], [2]float64{g.axes[0].nodes[from[0]], g.axes[1].nodes[from[1]]}
			mass, floor = least(mass, g.integrate(p.value+student, p.slope, 0, z, b)), -least(-floor, -p.value-lowest(p.slope, z, b))
		}
	}
	return mass, floor
}

func abs(i int) int { return max(i, -i) }

// lowest is the least of slope.(point - z) over a box.
func lowest(slope, z [2]float64, b box) float64 {
	return min(slope[0]*(b.low[0]-z[0]), slope[0]*(b.high[0]-z[0])) + min(slope[1]*(b.low[1]-z[1]), slope[1]*(b.high[1]-z[1]))
}

// integrate bounds the integral over a box of exp(-value - slope.step - curvature |step|^2/2), step = point - z.
func (g *grid) integrate(value float64, slope [2]float64, curvature float64, z [2]float64, b box) float64 {
	exponent, product := -value, 1.0
	for k := range g.fit.Dim() {
		low, high, s := b.low[k]-z[k], b.high[k]-z[k], slope[k]
		if curvature > 0.1 && s*s < 400*curvature {
			root := math.Sqrt(curvature)
			exponent += s * s / (2 * curvature)
			product *= math.Sqrt(2*math.Pi) / root * special.NormalMass(root*low+s/root, root*high+s/root)
			continue
		}
		// The margin covers the rounding of a steep plane, whose value and slope cancel across the box.
		exponent += max(-s*low, -s*high) + max(0, -curvature)*max(low*low, high*high)/2 + (1e-12+g.fit.HessianError)*math.Abs(s)*max(-low, high)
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
