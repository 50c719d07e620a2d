package special

import (
	"math"
	"testing"
)

// The references are from mpmath at 80 digits.
func TestRemaindersOfLogGamma(t *testing.T) {
	for _, c := range []struct{ x, binet, digamma, trigamma float64 }{
		{1e-8, 8.29140202720616086, -99999982.1565349024, 9999999900000001.23},
		{0.3, 0.236064900748215588, -2.2985514178741971, 8.91203121277439784},
		{1, 0.0810614667953272582, -0.577215664901532861, 0.644934066848226436},
		{3.5, 0.023746163656297496, -0.149606327850124808, 0.0446434703859491507},
		{11.9, 0.00700115605153420994, -0.0426048632349462453, 0.00362958774462603482},
		{12.1, 0.00688548740280074792, -0.0418911044283581448, 0.00350901837181272958},
		{1000, 0.0000833333305555563492, -0.000500083333325000004, 5.00166666633333357e-7},
		{1e15, 8.33333333333333333e-17, -5.00000000000000083e-16, 5.00000000000000167e-31},
	} {
		if got := Binet(c.x); math.Abs(got-c.binet) > 2e-14*min(1, 100*c.binet) {
			t.Errorf("Binet(%v) = %v, want %v", c.x, got, c.binet)
		}
		if got := DigammaRest(c.x); math.Abs(got/c.digamma-1) > 16*Eps {
			t.Errorf("DigammaRest(%v) = %v, want %v", c.x, got, c.digamma)
		}
		if got := TrigammaRest(c.x); math.Abs(got/c.trigamma-1) > 16*Eps {
			t.Errorf("TrigammaRest(%v) = %v, want %v", c.x, got, c.trigamma)
		}
	}
}

func TestLogGammaRatio(t *testing.T) {
	for _, a := range []float64{1e-6, 0.5, 7, 1e12} {
		// Gamma(a + 2) = (a + 1) a Gamma(a).
		if got, want := LogGammaRatio(a, 2), math.Log1p(1/a); math.Abs(got-want) > 1e-13 {
			t.Errorf("LogGammaRatio(%v, 2) = %v, want %v", a, got, want)
		}
	}
}
