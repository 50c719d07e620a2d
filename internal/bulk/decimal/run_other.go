//go:build !amd64 || noasm

package decimal

// AppendRun reads nothing without AVX-512: the caller goes on with Parse.
func AppendRun(values []float64, _, _ []byte, _ Reader) ([]float64, int) {
	return values, 0
}
