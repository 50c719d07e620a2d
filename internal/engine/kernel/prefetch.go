package kernel

import (
	"unsafe"

	"laplaced/internal/matrix"
)

// Prefetch names the block that is likely to come next. The body's next Gram draws it into the cache as it works, which
// hides the wait for memory when the matrix is large. It changes no result.
func (s *Scratch) Prefetch(next matrix.Block) { s.next = next.Data }

// lookahead is an address that the assembly prefetches and moves on by step bytes for each vector of rows in a tile.
type lookahead struct{ at, step uintptr }

// stay returns a lookahead that fetches nothing new.
func stay(cached []float64) *lookahead {
	return &lookahead{at: uintptr(unsafe.Pointer(unsafe.SliceData(cached)))}
}

// lookahead spreads the block named by Prefetch over the tiles of a Gram of x.
func (s *Scratch) lookahead(x matrix.Block) lookahead {
	next := s.next
	s.next = nil
	if next == nil || x.Cols > wideBlock {
		return *stay(x.Data)
	}
	panels := divideUp(x.Cols, panelCols)
	rounds := panels * (panels + 1) / 2 * (x.Rows / line)
	if path == avx2 {
		rounds = rounds * 5 / 2 // half the lanes, and smaller tiles
	}
	return lookahead{stay(next).at, uintptr(min(8*line, divideUp(8*len(next), rounds+1)))}
}
