package api

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// Error implements error.
func (p *Problem) Error() string { return fmt.Sprintf("%s: %s", p.Code, p.Detail) }

// Result reads the outcome of any call of a Client. A refusal is returned as a *Problem.
//
//	answer, err := api.Result[api.Answer](client.Approximate(ctx, request))
func Result[T any](response *http.Response, err error) (*T, error) {
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	decoder := json.NewDecoder(response.Body)
	if response.StatusCode != http.StatusOK {
		var problem Problem
		if decoder.Decode(&problem) != nil || problem.Code == "" { // a proxy's page, say
			return nil, fmt.Errorf("api: the server answered %s", response.Status)
		}
		return nil, &problem
	}
	var result T
	if err := decoder.Decode(&result); err != nil {
		return nil, err
	}
	return &result, nil
}
