//go:build !noasm

package decimal

import (
	"bytes"
	"math"
	"slices"
	"sort"
	"sync"

	"golang.org/x/sys/cpu"
)

//go:generate go run -C ../../asmgen ./decimal

var vectorised = cpu.X86.HasAVX512VBMI2 && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512CD && cpu.X86.HasAVX512VL && cpu.X86.HasBMI1

const (
	blockBytes = 64
	lanes      = 8
	overrun    = 32                 // bytes that convert reads from the start of a token
	runBytes   = 1<<16 - blockBytes // so that every edge fits a uint16
)

// split reads whole blocks of text, up to the first that has a quote. A token is a run of anything but white space,
// brackets and commas. Edges gets the start and the end of each. Shape gets the text without white space, and with 0 for
// each token. Both may be written a block too far.
//
//go:noescape
func split(edges *uint16, shape *byte, text []byte) (shapeLen int)

// convert sets values, eight at a time, from the tokens. It gives NaN, and reports so, for any that is not a JSON number
// of up to 24 bytes and 19 digits, with no exponent and with any point among its first 8 bytes, or that is hard to round.
//
//go:noescape
func convert(values []float64, text *byte, edges *uint16) (missed bool)

type tokens struct {
	edges [runBytes + blockBytes]uint16
	shape [runBytes + blockBytes]byte
}

var tokenPool = sync.Pool{New: func() any { return new(tokens) }}

// AppendRun appends the numbers of some of the records with which b starts, perhaps none, and returns the bytes used. A
// record has the given shape, such as "[0,0]," or "0,", with any white space. Other reads a token that is not a number.
func AppendRun(values []float64, b, shape []byte, other Reader) ([]float64, int) {
	width, size := bytes.Count(shape, []byte{'0'}), min(len(b)-overrun, runBytes)/blockBytes*blockBytes
	if !vectorised || size <= 0 || width == 0 {
		return values, 0
	}
	t := tokenPool.Get().(*tokens)
	defer tokenPool.Put(t)
	count := width * repeats(t.shape[:split(&t.edges[0], &t.shape[0], b[:size])], shape)
	if count == 0 {
		return values, 0
	}
	for i := count; i%lanes != 0; i++ { // the spare lanes repeat the first token
		copy(t.edges[2*i:], t.edges[:2])
	}
	values = slices.Grow(values, count+lanes)
	run := values[len(values):][:count]
	if convert(run, &b[0], &t.edges[0]) {
		count = t.mend(run, b, other) / width * width
	}
	if count == 0 {
		return values, 0
	}
	end := int(t.edges[2*count-1])
	return values[:len(values)+count], end + bytes.IndexByte(b[end:], ',') + 1
}

// repeats counts the copies of pattern with which text starts.
func repeats(text, pattern []byte) int {
	if !bytes.HasPrefix(text, pattern) {
		return 0
	}
	rest := text[len(pattern):]
	return 1 + sort.Search(len(rest)/len(pattern), func(k int) bool { return !bytes.HasPrefix(rest, text[:(k+1)*len(pattern)]) })
}

// mend reads the tokens that convert missed, and returns the number of values before the first that has no reading.
func (t *tokens) mend(run []float64, b []byte, other Reader) int {
	for i, value := range run {
		if !math.IsNaN(value) {
			continue
		}
		start, end := int(t.edges[2*i]), int(t.edges[2*i+1])
		value, stop, _ := Parse(b, start, '.')
		if stop == start {
			value, stop = other(b, start)
		}
		if stop != end {
			return i
		}
		run[i] = value
	}
	return len(run)
}
