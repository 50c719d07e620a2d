package handlers

import (
	"strconv"
	"time"
)

// The phases of Server-Timing. The first four cover all the work before encoding.
const (
	phaseDecode = iota
	phaseFit
	phaseCertify
	phaseQuery
	phaseQueue
)

var phaseNames = [...]string{"decode", "fit", "certify", "query", "queue"}

// timing is the time spent in each phase.
type timing [len(phaseNames)]time.Duration

// decoded ends the decode phase, the first time that it is called.
func (c *call) decoded() {
	if c.timing[phaseDecode] == 0 {
		c.timing[phaseDecode] = time.Since(c.start) - c.ticket.Waited()
	}
}

// serverTiming closes the phases, counts them, and returns the header's value.
func (c *call) serverTiming() string {
	c.decoded()
	c.timing[phaseQueue] = c.ticket.Waited()
	header := make([]byte, 0, 128)
	for phase, spent := range c.timing {
		if phase > 0 {
			header = append(header, ", "...)
		}
		header = append(append(header, phaseNames[phase]...), ";dur="...)
		header = strconv.AppendFloat(header, float64(spent.Microseconds())/1000, 'f', -1, 64)
		if spent > 0 {
			c.metrics.phases[phase].Observe(spent.Seconds())
		}
	}
	return string(header)
}
