package handlers

import (
	"context"
	"time"
)

// approximate serves POST /v1/approximate.
func approximate(c *call) error {
	j, err := c.readJob()
	if err != nil {
		return err
	}
	ctx, cancel, err := c.admit(j.cost)
	if err != nil {
		return err
	}
	defer cancel()
	j.options.Workers = c.ticket.Cores()
	answer, err := c.run(ctx, j, &c.timing)
	if err != nil {
		return err
	}
	return c.stream(answer.writeTo)
}

func (c *call) readJob() (*job, error) {
	if mediaType, parameters := c.mediaType(); mediaType == "multipart/form-data" {
		return c.readForm(parameters["boundary"])
	}
	lifted, err := c.readJSON()
	if err != nil {
		return nil, err
	}
	return c.newJob(lifted, nil)
}

// run does an admitted job, and notes the time of its phases in spent.
func (s *Service) run(ctx context.Context, j *job, spent *timing) (*answer, error) {
	start, shape := time.Now(), j.spec.Shape() // the engine overwrites its input
	result, err := s.engine(ctx, j.spec, j.prior, j.options)
	elapsed := time.Since(start)
	if err != nil {
		spent[phaseFit] = elapsed
		return nil, j.restate(err)
	}
	spent[phaseCertify], spent[phaseQuery] = result.Timing.Certify, result.Timing.Query
	spent[phaseFit] = elapsed - result.Timing.Certify - result.Timing.Query
	s.metrics.observeAnswer(j.kind, shape, result.Certificate)
	return newAnswer(j, result)
}
