package main

import (
	"math"
	"net/http/httptest"
	"testing"

	"gonum.org/v1/gonum/floats"

	"laplaced/internal/handlers"
)

func TestSimulation(t *testing.T) {
	server := httptest.NewServer(handlers.New(handlers.DefaultConfig()))
	defer server.Close()
	hours, err := simulate(t.Context(), server.URL)
	if err != nil {
		t.Fatal(err)
	}

	visits, sales := make([]float64, len(pages)), make([]float64, len(pages))
	empty := 0
	for i, h := range hours[1:] {
		floats.Add(visits, h.visits)
		floats.Add(sales, h.sales)
		if floats.Sum(h.visits) != float64(visitors[i]) {
			t.Errorf("hour %d served %v of %d visitors", i+1, h.visits, visitors[i])
		}
		if before := hours[i].answer; visitors[i] == 0 {
			empty++
			if !floats.EqualApprox(h.answer.Mean, before.Mean, 1e-12) || !floats.EqualApprox(h.answer.Covariance.Data, before.Covariance.Data, 1e-12) {
				t.Errorf("an empty hour moved the posterior from %v to %v", before.Parameters, h.answer.Parameters)
			}
			if bound := h.answer.Certificate.TVBound; bound > 1e-5 {
				t.Errorf("a Gaussian posterior has the bound %g", bound)
			}
		}
	}
	if empty == 0 {
		t.Error("no hour is empty")
	}

	last, best := hours[len(hours)-1], floats.MaxIdx(rates)
	if share := last.visits[best] / floats.Sum(last.visits); share < 0.8 {
		t.Errorf("the best page ends with %.2f of the visitors", share)
	}
	// The chain of updates has forgotten no hour: it ends near the log odds of all the counts.
	for page, p := range last.answer.Parameters {
		misses := visits[page] - sales[page]
		logOdds, sd := math.Log(sales[page]/misses), math.Sqrt(1/sales[page]+1/misses)
		if math.Abs(p.Mean-logOdds) > sd/2 || math.Abs(p.SD/sd-1) > 0.2 {
			t.Errorf("%s ends at %.3f ± %.3f, and its counts give %.3f ± %.3f", p.Name, p.Mean, p.SD, logOdds, sd)
		}
	}
}
