package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
)

// Numbers is one number for all, or one each.
type Numbers []float64

// MarshalJSON implements json.Marshaler.
func (n Numbers) MarshalJSON() ([]byte, error) {
	if len(n) == 1 {
		return json.Marshal(n[0])
	}
	return json.Marshal([]float64(n))
}

// UnmarshalJSON implements json.Unmarshaler.
func (n *Numbers) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("[")) || string(data) == "null" {
		return json.Unmarshal(data, (*[]float64)(n))
	}
	*n = Numbers{0}
	return json.Unmarshal(data, &(*n)[0])
}

// Interval is a lower and an upper end. An end that is null on the wire is infinite here.
type Interval [2]float64

// MarshalJSON implements json.Marshaler.
func (v Interval) MarshalJSON() ([]byte, error) {
	out := append(make([]byte, 0, 52), '[')
	for i, end := range v {
		switch {
		case math.IsNaN(end):
			return nil, fmt.Errorf("api: end %d of an interval is NaN", i)
		case math.IsInf(end, 0):
			out = append(out, "null"...)
		default:
			out = strconv.AppendFloat(out, end, 'g', -1, 64)
		}
		out = append(out, ",]"[i])
	}
	return out, nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (v *Interval) UnmarshalJSON(data []byte) error {
	*v = Interval{math.Inf(-1), math.Inf(1)} // encoding/json leaves a number alone when it reads null
	return json.Unmarshal(data, (*[2]float64)(v))
}
