package certify

// The enclosure, for one or two dimensions: TV = E max(1 - exp(-R - u), 0), bounded cell by cell on a grid.
//
// On a cell where R'' >= -kappa along each axis, R lies below its multilinear interpolant plus kappa sum l_k^2/8, for
// sides l_k. The positive part is convex and 1 - exp(-y) is concave, so by Jensen's inequality the cell adds at most its
// Gaussian mass times 1 - exp(-y), where y averages max(R + U + kappa sum l_k^2/8, 0) over the corners with the weights of
// the Gaussian's centroid. Convexity of V gives kappa = 1. Near the mean the bound on the third derivative gives less,
// which keeps the excess a fixed share of TV however small that is. U comes from another method or from enclosure_mass.go.
//
// Any grid is valid. Estimates from the trapezoid rule only decide when to stop refining it.

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"laplaced/internal/engine/kernel"
	"laplaced/internal/engine/mode"
	"laplaced/internal/engine/model"
	"laplaced/internal/engine/special"
)

const (
	enclosureBudget = 3e7 // rows evaluated, over all grids
	maxGridNodes    = 3e5
	enclosureExcess = 0.07 // the share by which the bound may exceed the estimate
)

// enclosure holds what every grid shares.
type enclosure struct {
	fit        *mode.Fit
	likelihood model.Likelihood
	walls      []plane   // the domain's, whitened
	kappa      float64   // V'' >= -kappa everywhere; positive only under a t prior
	lipschitz  []float64 // |V''(z) - V''(0)| <= lipschitz[j] |z| + 9 kappa, within bendRadii[j]
}

var bendRadii = []float64{1.5, 2.5, 3.5, 5, 9}

func enclose(run *kernel.Runner, fit *mode.Fit, known Bounds) Result {
	d := fit.Dim()
	if d > 2 {
		return Result{Method: Enclosure, Bounds: unbounded(), Reason: "it serves one or two dimensions"}
	}
	// The grid must reach where the Gaussian has a negligible share of TV left and, to bound u, where the posterior has.
	step, reach := [...]float64{1: 0.04, 2: 0.17}[d], math.Sqrt(2*math.Log(2000/max(known.TV, 1e-12)))
	ownMass := !(known.Upper-known.Lower <= 1e-3)
	if ownMass {
		reach = massReach
	}
	limit := int(enclosureBudget / gridNodes(d, step, reach))
	e := newEnclosure(run, fit, limit)
	if e == nil {
		return failed(Enclosure, "the data have more than the %d distinct rows that its budget allows", limit)
	}
	result, budget := Result{Method: Enclosure, Bounds: unbounded()}, enclosureBudget/float64(max(1, e.likelihood.Rows()))
	result.Upper = known.Upper
	for range 8 {
		g := e.evaluate(run, step, reach, ownMass)
		budget -= gridNodes(d, step, reach)
		estimate, wider := g.estimate(), false
		if ownMass {
			mass := g.boundMass(run)
			result.Upper = least(result.Upper, mass.upper)
			wider = !(mass.outside <= 0.005*estimate*mass.inside) && reach < 1e4
		}
		tv, lower := g.boundTV(result.Upper)
		result.meet(Bounds{TV: tv, KL: inf, Reverse: inf, Lower: lower, Upper: inf})
		result.tails = &gridTails{grid: g}
		// The excess falls as the square of the step.
		excess := (result.TV - estimate - 4*g.noise[len(g.noise)/2]) / (estimate + 1e-9)
		if excess <= enclosureExcess {
			break
		}
		last := step
		if wider {
			reach *= 8
		} else {
			step *= max(0.25, least(0.8, math.Sqrt(0.7*enclosureExcess/excess)))
		}
		if over := gridNodes(d, step, reach) / min(budget, maxGridNodes); over > 1 {
			if step *= math.Pow(over, 1/float64(d)); budget <= 0 || step > 0.9*last {
				break
			}
		}
	}
	if result.Upper == inf {
		return failed(Enclosure, "the posterior's mass beyond the grid has no finite bound")
	}
	return result
}

// newEnclosure returns nil if more than limit rows of the likelihood differ.
func newEnclosure(run *kernel.Runner, fit *mode.Fit, limit int) *enclosure {
	e := &enclosure{fit: fit, likelihood: fit.Posterior.Likelihood}
	if ridge, ok := e.likelihood.(*model.Ridge); ok && ridge.Reach != nil && ridge.Rows() > 2 {
		merged := ridge.Merged(limit)
		if merged == nil {
			return nil
		}
		e.likelihood = merged
	}
	if domain := fit.Posterior.Domain; domain != nil {
		row := make([]float64, fit.Dim())
		for i := range domain.Offset {
			wall := plane{value: domain.Distance(i, fit.Theta)}
			domain.Walls.Row(i, row)
			copy(wall.slope[:], fit.Factor.Whiten(row))
			e.walls = append(e.walls, wall)
		}
	}
	if prior := fit.Posterior.Penalty; !fit.Posterior.Convex() {
		// The prior's term has a Hessian between -kappa and 8 kappa.
		e.kappa = prior.Power * prior.Trace(run, fit.Factor) / (4 * prior.DF) * (1 + 4*fit.HessianError)
	}
	// The likelihood's Hessian is at most 1 + kappa times the fit's.
	third, stretch := e.likelihood.Third(run, fit.Theta, fit.Factor), math.Sqrt(1+e.kappa)*(1+fit.HessianError)
	for _, radius := range bendRadii {
		k := inf
		if len(e.lipschitz) == 0 || slices.Max(e.lipschitz)*radius < 4 {
			k = third(radius*stretch, model.Lipschitz) * stretch * stretch * stretch * (1 + 1e-9)
		}
		e.lipschitz = append(e.lipschitz, k)
	}
	return e
}

// bend returns a kappa with R” >= -kappa within a radius, inside the domain.
func (e *enclosure) bend(radius float64) float64 {
	for j, within := range bendRadii {
		if radius <= within {
			return least(1+e.kappa, e.lipschitz[j]*radius+9*e.kappa) + e.fit.HessianError
		}
	}
	return 1 + e.kappa + e.fit.HessianError
}

// boundTV bounds TV given u <= upper, and u from below by Jensen's inequality on each cell.
func (g *grid) boundTV(upper float64) (tv, lower float64) {
	rows, cols := g.axes[0].cells, g.axes[1].cells
	width := len(g.axes[1].nodes)
	r := make([]float64, len(g.rise))
	for i, a := range g.axes[0].nodes {
		for j, b := range g.axes[1].nodes {
			r[i*width+j] = g.rise[i*width+j] + g.noise[i*width+j] - (a*a+b*b)/2
		}
	}
	masses, ratios := make([]float64, len(cols)), make([]float64, 2*len(cols))
	mean := 0.0
	for _, a := range rows {
		near, far := r[a.low*width:], r[a.high*width:]
		for j, b := range cols {
			lift := g.bend(math.Sqrt(a.far*a.far+b.far*b.far)) * (a.sag + b.sag)
			corners := [4]float64{near[b.low], near[b.high], far[b.low], far[b.high]}
			weights := [4]float64{(1 - a.centroid) * (1 - b.centroid), (1 - a.centroid) * b.centroid, a.centroid * (1 - b.centroid), a.centroid * b.centroid}
			y, average := 0.0, lift
			for k, corner := range corners {
				t := corner + upper + lift
				y, average = y+weights[k]*(t+math.Abs(t))/2, average+weights[k]*corner
			}
			masses[j], ratios[j], ratios[len(cols)+j] = b.mass, -y, -average
		}
		kernel.Exp(ratios, ratios)
		tv += a.mass * (floats.Sum(masses) - floats.Dot(masses, ratios[:len(cols)]))
		mean += a.mass * floats.Dot(masses, ratios[len(cols):])
	}
	const rounding = 1e-11 // of the cells' masses and centroids
	edge := rows[len(rows)-1].far
	return tv + 2*float64(g.fit.Dim())*special.NormalTail(edge) + rounding, math.Log(mean) - rounding - g.fit.HessianError
}

// estimate is TV by the trapezoid rule. It is no bound.
func (g *grid) estimate() float64 {
	posterior := floats.ScaleTo(make([]float64, len(g.rise)), -1, g.rise)
	floats.AddConst(-floats.Max(posterior), posterior)
	kernel.Exp(posterior, posterior)
	width := len(g.axes[1].nodes)
	for i, a := range g.axes[0].spacing {
		row := posterior[i*width:][:width]
		floats.Mul(row, g.axes[1].spacing)
		floats.Scale(a, row)
	}
	scale, sum := 1/floats.Sum(posterior), 0.0
	for i, a := range g.axes[0].weights {
		for j, b := range g.axes[1].weights {
			sum += math.Abs(a*b - scale*posterior[i*width+j])
		}
	}
	return sum / 2
}
