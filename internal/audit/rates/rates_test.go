package rates

import (
	"math"
	"testing"
)

func TestTheCurvesAreOrderedAndFallAsTheRootOfN(t *testing.T) {
	for _, s := range studies {
		near, far := s.at(t.Context(), 1e6, true), s.at(t.Context(), 1e8, true)
		if !(near[trueDistance] < near[certified] && near[certified] < 2*near[trueDistance] && near[certified] < near[published]) {
			t.Errorf("%s: the curves are %v", s.name, near)
		}
		for curve, name := range curves {
			if fall := near[curve] / far[curve]; !(math.Abs(fall-10) < 1) {
				t.Errorf("%s: a hundred times the data divides %s by %v", s.name, name, fall)
			}
		}
	}
}
