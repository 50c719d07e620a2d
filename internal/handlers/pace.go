package handlers

import "time"

// pace holds a client to a least rate in one direction. Its patience is spent while the server waits on the client, and
// earned back by the bytes that move, so time that the server itself takes is never held against the client.
type pace struct {
	patience, most time.Duration
	perByte        float64 // nanoseconds of patience
	end            time.Time
}

func (c *call) newPace() pace {
	return pace{
		patience: c.config.StallTimeout, most: c.config.StallTimeout,
		perByte: float64(time.Second) / float64(c.config.MinRate), end: time.Now().Add(c.config.TransferTimeout),
	}
}

// move reads or writes once, under a deadline.
func (p *pace) move(setDeadline func(time.Time) error, transfer func([]byte) (int, error), buffer []byte) (int, error) {
	start := time.Now()
	_ = setDeadline(start.Add(min(p.patience, p.end.Sub(start)))) // on a closed connection the transfer fails too
	n, err := transfer(buffer)
	p.patience = min(p.most, p.patience-time.Since(start)+time.Duration(float64(n)*p.perByte))
	return n, err
}
