//go:build !amd64 || noasm

package decimal

const vectorised = false
