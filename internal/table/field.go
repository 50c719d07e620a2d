package table

import (
	"bytes"
	"errors"
)

// dialect is how a CSV file is written.
type dialect struct{ separator byte }

// pointIsUsual reports whether the separator leaves no reason to expect decimal commas.
func (d *dialect) pointIsUsual() bool { return d.separator != ';' }

var (
	errShort      = errors.New("a quote is never closed")
	errAfterQuote = errors.New("there is text after a closing quote; a quote inside a quoted cell is written twice")
)

// field reads the cell that starts at b[i]. It returns the text, without the quotes and spaces round it, and the index of
// the separator or line break after it. errShort means that b ends first.
func (d *dialect) field(b []byte, i int) (text []byte, end int, err error) {
	for i < len(b) && b[i] == ' ' {
		i++
	}
	quoted := i < len(b) && b[i] == '"'
	if quoted {
		if text, i = quotedText(b, i+1); i < 0 {
			return nil, 0, errShort
		}
	}
	for end = i; end < len(b); end++ {
		if !d.endsField(b[end]) {
			continue
		}
		rest := bytes.TrimSpace(b[i:end])
		switch {
		case !quoted:
			return rest, end, nil
		case len(rest) > 0:
			return nil, 0, errAfterQuote
		}
		return bytes.TrimSpace(text), end, nil
	}
	return nil, 0, errShort
}

func (d *dialect) endsField(c byte) bool { return c == d.separator || c == '\n' || c == '\r' }

// quotedText reads from just inside an opening quote. It returns the index after the closing one, or -1.
func quotedText(b []byte, start int) (text []byte, end int) {
	doubled := false
	for end = start; ; end, doubled = end+2, true {
		n := bytes.IndexByte(b[end:], '"')
		if end += n; n < 0 || end+1 == len(b) {
			return nil, -1
		}
		if b[end+1] != '"' {
			break
		}
	}
	if text = b[start:end]; doubled {
		text = bytes.ReplaceAll(text, []byte(`""`), []byte(`"`))
	}
	return text, end + 1
}

// pastBreak returns the index after the line break at b[i], or -1 if b ends before that is known.
func pastBreak(b []byte, i int) int {
	for j := i; j < len(b) && j < i+3; j++ { // \r\r\n is what a CRLF writer makes of a text-mode file
		if b[j] == '\n' {
			return j + 1
		} else if b[j] != '\r' || j == i+2 {
			return i + 1
		}
	}
	return -1
}

// record appends the cells of the row with which b starts, up to one more than most, and returns the row's length.
func (d *dialect) record(b []byte, fields [][]byte, most int) ([][]byte, int, error) {
	for i := 0; ; i++ {
		text, end, err := d.field(b, i)
		if err != nil {
			return fields, 0, err
		}
		if i = end; len(fields) <= most {
			fields = append(fields, text)
		}
		if b[i] != d.separator {
			if i = pastBreak(b, i); i < 0 {
				return fields, 0, errShort
			}
			return fields, i, nil
		}
	}
}
