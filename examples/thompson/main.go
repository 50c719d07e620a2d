// Thompson sends a simulated site's visitors to three pages by Thompson sampling, and updates the posterior hourly.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"laplaced/api"
)

var (
	pages    = []string{"A", "B", "C"}
	rates    = []float64{0.04, 0.05, 0.07} // of sales; only the simulation knows them
	visitors = []int{600, 800, 500, 0, 400, 900, 1200, 1000}
)

// hour is what was seen in an hour, and the posterior at its end.
type hour struct {
	visits, sales []float64
	answer        *api.Answer
}

func main() {
	server := flag.String("server", "http://localhost:8080", "the service's address")
	flag.Parse()
	hours, err := simulate(context.Background(), *server)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("hour  visits            sales          P(best)           tv_bound")
	for i, h := range hours {
		var best []float64
		for _, arm := range h.answer.Comparison {
			best = append(best, arm.ProbabilityBest)
		}
		fmt.Printf("%4d  %4.0f  %3.0f  %.2f  %.3f\n", i, h.visits, h.sales, best, h.answer.Certificate.TVBound)
	}
}

// simulate starts with hour 0, which has no data and so answers with the prior.
func simulate(ctx context.Context, server string) ([]hour, error) {
	client, err := api.NewClientWithResponses(server)
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(1, 2))
	prior := api.GaussianPrior{Mean: api.Numbers{-3}, SD: api.Numbers{1}} // on the log odds: about 5%
	var hours []hour
	draws := &api.Matrix{}
	for _, next := range append(visitors, 0) {
		h := serve(draws, random)
		if h.answer, err = update(ctx, client, prior, h, next, random.Int64()); err != nil {
			return nil, err
		}
		prior = api.GaussianPrior{Names: h.answer.Names, Mean: h.answer.Mean, Covariance: &h.answer.Covariance}
		if draws = h.answer.Draws; draws == nil { // none was asked for
			draws = &api.Matrix{}
		}
		hours = append(hours, h)
	}
	return hours, nil
}

// serve shows each visitor the page that is best in that visitor's draw from the posterior.
func serve(draws *api.Matrix, random *rand.Rand) hour {
	h := hour{visits: make([]float64, len(pages)), sales: make([]float64, len(pages))}
	for visitor := range draws.Rows {
		page := floats.MaxIdx(draws.Row(visitor))
		h.visits[page]++
		if random.Float64() < rates[page] {
			h.sales[page]++
		}
	}
	return h
}

// update adds an hour's counts to the prior, and asks for the next hour's draws.
func update(ctx context.Context, client *api.ClientWithResponses, prior api.GaussianPrior, h hour, draws int, seed int64) (*api.Answer, error) {
	request := api.Request{Prior: &api.Prior{}, Compare: &api.Compare{}, Include: &api.Include{Draws: draws}, Seed: &seed}
	counts := api.ExponentialFamily{Family: api.FamilyBernoulli, Names: pages, Summary: &api.Summary{N: h.visits, Sum: h.sales}}
	if err := errors.Join(request.Model.FromExponentialFamily(counts), request.Prior.FromGaussianPrior(prior)); err != nil {
		return nil, err
	}
	reply, err := client.ApproximateWithResponse(ctx, request)
	if err != nil {
		return nil, err
	}
	if reply.JSON200 == nil {
		return nil, fmt.Errorf("%s: %s", reply.Status(), reply.Body)
	}
	return reply.JSON200, nil
}
