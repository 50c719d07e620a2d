package certify

import "laplaced/internal/engine/special"

// Stirling's series alternates round Binet's function at 1/y (DLMF 5.11.ii), and is within 2e-8 of it up to stirlingLimit.
const stirlingLimit = 0.3

func stirlingAbove(y float64) float64 {
	z := y * y
	return y * (1./12 - z*(1./360-z*(1./1260-z*(1./1680-z*(1./1188)))))
}

func stirlingBelow(y float64) float64 {
	z := y * y
	return y * (1./12 - z*(1./360-z*(1./1260-z*(1./1680))))
}

// binetAbove and binetBelow bound Binet's function at 1/y.
func binetAbove(y float64) float64 {
	if y > stirlingLimit {
		return special.Binet(1/y) + 1e-13
	}
	return stirlingAbove(y)
}

func binetBelow(y float64) float64 {
	if y > stirlingLimit {
		return special.Binet(1/y) - 1e-13
	}
	return stirlingBelow(y)
}
